/* Usage: spin_work none|long|short|mixed|hang
   The same work each time, in the region "solve", with waits of that kind between its steps. The work touches
   32,000 pages, and runs a known loop of 200 million instructions. */
#include <countwise.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../known_loop.h"
#include "mpi_double.h"

enum { steps = 4000 };

static int wait_after(int step, const char* kind) {
  if (strcmp(kind, "hang") == 0) return 60000000;
  if (strcmp(kind, "long") == 0) return step % 1000 == 0 ? 40000 : 0;
  if (strcmp(kind, "mixed") == 0) return step % 1000 == 500 ? 30000 : 10;
  return strcmp(kind, "short") == 0 ? 40 : 0;
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  volatile char* const page =
      mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Init(&count, &arguments);
  countwise_region_begin("solve");
  for (int step = 0; step < steps; ++step) {
    for (int touch = 0; touch < 8; ++touch) {
      *page = 1;
      madvise((void*)page, (size_t)getpagesize(), MADV_DONTNEED);
    }
    known_loop(25000);
    int microseconds = wait_after(step, arguments[1]);
    if (microseconds > 0) MPI_Wait(&microseconds, NULL);
  }
  countwise_region_end("solve");
  return MPI_Finalize();
}
