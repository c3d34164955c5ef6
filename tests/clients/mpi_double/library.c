#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../known_loop.h"
#include "mpi_double.h"

static double microseconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e6 * (double)time.tv_sec + (double)time.tv_nsec / 1e3;
}

int MPI_Init(int* count, char*** arguments) {
  (void)count, (void)arguments;
  return 0;
}

int MPI_Finalize(void) {
  return 0;
}

int MPI_Wait(int* microseconds, void* status) {
  static volatile char* page;
  (void)status;
  if (!page)
    page = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (const double end = microseconds_now() + *microseconds; microseconds_now() < end;) {
    *page = 1;
    madvise((void*)page, (size_t)getpagesize(), MADV_DONTNEED);
    known_loop(2000);
  }
  return 0;
}

int PMPI_Get_library_version(char* version, int* length) {
  static const char own[] = "A double of MPICH";
  memcpy(version, own, sizeof own);
  *length = sizeof own - 1;
  return 0;
}

int PMPI_Comm_rank(int communicator, int* rank) {
  *rank = 0;
  return communicator != MPI_COMM_WORLD;
}

int PMPI_Comm_size(int communicator, int* size) {
  *size = 1;
  return communicator != MPI_COMM_WORLD;
}
