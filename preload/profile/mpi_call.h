/* How the wrappers that mpi_wrappers.awk writes describe a call. No mpi.h is needed: every argument is a
 * word. */
#pragma once

#include "profile.h"

#pragma GCC visibility push(hidden)

typedef uintptr_t word;

/* mpi_functions.tsv explains these two. */
enum mpi_kind {
  is_init,
  is_finalize,
  is_file,
  is_free,
  is_other,
  is_send,
  is_exchange,
  is_receive,
  is_probe,
  is_start_send,
  is_start_receive,
  is_start_other,
  is_complete,
  is_poll,
  is_collective
};
enum mpi_data { no_data, plain_data, peer_data, each_data, own_data, all_data, leaf_data };

struct mpi_function {
  const char* name;
  uint8_t index, kind, data;
  int8_t count, type, peer, communicator; /* positions among the arguments */
};

/* One spelling of a function. */
struct mpi_symbol {
  void* real;
  const char* name;
  const struct mpi_function* function;
  uint8_t arguments;
  int8_t error; /* the position of Fortran's ierror, or -1 in C */
  bool has_large_counts;
};

word call_mpi(struct mpi_symbol* symbol, const word* arguments, uintptr_t caller);

/* mpi_library.c: what MPI itself is asked, with no communication. */
void meet_mpi(uintptr_t caller);
/* Negative if it is not known. */
int64_t bytes_of_type(word handle, bool is_fortran);
struct communicator {
  word handle;
  unsigned generation;
  int rank, size; /* 0 ranks for one that joins two groups, or that cannot be asked */
  struct group {
    struct ledger_entry entry; /* its key is the same in all its ranks */
    uint64_t calls;
  } * group;
};
const struct communicator* communicator_of(word handle, bool is_fortran);
/* A handle that has been freed may come back as another. */
void forget_communicators(void);

#pragma GCC visibility pop
