#include <string.h>

#include "mpi_call.h"

/* A handle is an int in some libraries and a pointer in others, and either fits a word. */
static struct {
  int (*type_size)(word, int*);
  int (*comm_rank)(word, int*);
  int (*comm_size)(word, int*);
  int (*comm_test_inter)(word, int*);
  int (*comm_group)(word, word*);
  int (*translate_ranks)(word, int, const int*, word, int*);
  int (*group_free)(word*);
  word (*comm_from_fortran)(int);
  word (*type_from_fortran)(int);
  word world;
  bool has_int_handles;
} library;
unsigned types_generation = 2, communicators_generation = 2;

static word same_handle(int handle) {
  return (word)(unsigned)handle;
}

static bool is_like_mpich(uintptr_t caller) {
  static char version[8192];
  int length = 0;
  int (*const get_version)(char*, int*) = any_definition("PMPI_Get_library_version", caller);
  if (!get_version || get_version(version, &length) != 0) return false;
  return strstr(version, "MPICH") || strstr(version, "Intel(R) MPI") || strstr(version, "MVAPICH");
}

/* Only the handle of the world differs between the three binary interfaces. */
static void find_world(uintptr_t caller) {
  int major = 0, minor = 0;
  int (*const get_interface)(int*, int*) = any_definition("PMPI_Abi_get_version", caller);
  if (get_interface && get_interface(&major, &minor) == 0 && major >= 1) {
    library.world = 0x101;
    library.comm_from_fortran = any_definition("PMPI_Comm_fromint", caller);
    library.type_from_fortran = any_definition("PMPI_Type_fromint", caller);
  } else if (any_definition("ompi_mpi_comm_world", caller)) {
    library.comm_from_fortran = any_definition("PMPI_Comm_f2c", caller);
    library.type_from_fortran = any_definition("PMPI_Type_f2c", caller);
    if (library.comm_from_fortran) library.world = library.comm_from_fortran(0);
  } else if (is_like_mpich(caller)) {
    library.world = 0x44000000;
    library.comm_from_fortran = library.type_from_fortran = same_handle;
    library.has_int_handles = true;
  }
}

void meet_mpi(uintptr_t caller) {
  library.type_size = any_definition("PMPI_Type_size", caller);
  library.comm_rank = any_definition("PMPI_Comm_rank", caller);
  library.comm_size = any_definition("PMPI_Comm_size", caller);
  library.comm_test_inter = any_definition("PMPI_Comm_test_inter", caller);
  library.comm_group = any_definition("PMPI_Comm_group", caller);
  library.translate_ranks = any_definition("PMPI_Group_translate_ranks", caller);
  library.group_free = any_definition("PMPI_Group_free", caller);
  if (library.comm_rank && library.comm_size) find_world(caller);
  if (library.world == 0) return;
  library.comm_rank(library.world, &program->rank);
  library.comm_size(library.world, &program->ranks);
}

int64_t ask_for_bytes(word handle, bool is_fortran) {
  int bytes = -1;
  if (!library.type_size || (is_fortran && !library.type_from_fortran)) return -1;
  library.type_size(is_fortran ? library.type_from_fortran((int)handle) : handle, &bytes);
  return bytes;
}

/* From its size and the ranks that a few of its members have in the world. 0 if MPI cannot say. */
static uint64_t name_of_group(word handle, int size) {
  if (handle == library.world) return 1;
  const int members[] = {
      0, 1 % size, 2 % size, size / 3, size / 2, size - 1 - size / 3, size - 1 - 1 % size, size - 1};
  enum { count = sizeof members / sizeof *members };
  int in_world[count];
  word own = 0, world = 0;
  if (!library.comm_group || !library.translate_ranks || !library.group_free) return 0;
  const bool is_known = library.comm_group(handle, &own) == 0 &&
                        library.comm_group(library.world, &world) == 0 &&
                        library.translate_ranks(own, count, members, world, in_world) == 0;
  if (own) library.group_free(&own);
  if (world) library.group_free(&world);
  uint64_t name = (uint64_t)size;
  for (int index = 0; is_known && index < count; ++index) name = mixed(name + (uint64_t)in_world[index]);
  return is_known ? name : 0;
}

struct communicator ask_for_communicator(word handle, bool is_fortran) {
  struct communicator found = {0};
  if (library.world == 0 || (is_fortran && !library.comm_from_fortran)) return found;
  if (is_fortran) handle = library.comm_from_fortran((int)handle);
  if (library.has_int_handles) handle = (uint32_t)handle;
  int joins_two = 0;
  if (handle != library.world &&
      (!library.comm_test_inter || library.comm_test_inter(handle, &joins_two) != 0 || joins_two))
    return found;
  library.comm_rank(handle, &found.rank);
  library.comm_size(handle, &found.size);
  const uint64_t name = found.size > 0 ? name_of_group(handle, found.size) : 0;
  if (name == 0) return found;
  found.group = find_entry(program->buckets, kind_group, 0, name);
  if (!found.group && program->used_bytes < ledger_program_bytes / 2)
    found.group = add_entry(program->buckets, kind_group, 0, name, sizeof *found.group);
  return found;
}
