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
  is_file_for_all,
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
struct communicator {
  int rank, size; /* 0 ranks for one that joins two groups, or that cannot be asked */
  struct group {
    struct ledger_entry entry; /* its key is the same in all its ranks */
    uint64_t calls;
  } * group;
};
/* A handle is a word in C, and an integer's value in Fortran. Negative if it is not known. */
int64_t ask_for_bytes(word handle, bool is_fortran);
struct communicator ask_for_communicator(word handle, bool is_fortran);

/* MPI's answers are kept until a handle is freed, and may come back as another. */
extern unsigned types_generation, communicators_generation;
static inline void forget_handles(bool are_types) {
  __atomic_fetch_add(are_types ? &types_generation : &communicators_generation, 2, __ATOMIC_RELAXED);
}

struct known_handle {
  word handle;
  unsigned generation;
  int64_t bytes;
  struct communicator communicator;
};
enum { known_handles = 16 };

/* Gives the place to this handle. Its answer must then be filled in. */
static inline bool is_new_in(struct known_handle* known, const unsigned* current, word handle,
                             bool is_fortran) {
  const unsigned generation = __atomic_load_n(current, __ATOMIC_RELAXED) + is_fortran;
  if (known->handle == handle && known->generation == generation) return false;
  known->handle = handle;
  known->generation = generation;
  return true;
}

static inline int64_t bytes_of_type(word handle, bool is_fortran) {
  static PER_THREAD struct known_handle types[known_handles];
  struct known_handle* const known = &types[ledger_bucket_of(handle) % known_handles];
  if (is_new_in(known, &types_generation, handle, is_fortran))
    known->bytes = ask_for_bytes(handle, is_fortran);
  return known->bytes;
}

static inline const struct communicator* communicator_of(word handle, bool is_fortran) {
  static PER_THREAD struct known_handle communicators[known_handles];
  struct known_handle* const known = &communicators[ledger_bucket_of(handle) % known_handles];
  if (is_new_in(known, &communicators_generation, handle, is_fortran))
    known->communicator = ask_for_communicator(handle, is_fortran);
  return &known->communicator;
}

#pragma GCC visibility pop
