/* What profile's wrappers add to a call of MPI, beside the cost of clock_gettime. Run one rank under profile.
   Each call is timed through the wrapper and past it, in turn, and the least of many short trials is taken.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { trials = 400, calls = 2000 };

static __typeof__(MPI_Send)* send[2] = {MPI_Send};
static __typeof__(MPI_Allreduce)* reduce[2] = {MPI_Allreduce};
static __typeof__(MPI_Wait)* wait_for[2] = {MPI_Wait};

static double nanoseconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double trial(int kind, int route) {
  double number = 1;
  MPI_Request none = MPI_REQUEST_NULL;
  const double began = nanoseconds_now();
  for (int call = 0; call < calls; ++call) {
    if (kind == 0) nanoseconds_now();
    if (kind == 1) wait_for[route](&none, MPI_STATUS_IGNORE);
    if (kind == 2) send[route](&number, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    if (kind == 3) reduce[route](MPI_IN_PLACE, &number, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  return (nanoseconds_now() - began) / calls;
}

int main(int count, char** arguments) {
  const char* const names[] = {"clock_gettime", "MPI_Wait", "MPI_Send", "MPI_Allreduce"};
  double least[4][2] = {{1e9, 1e9}, {1e9, 1e9}, {1e9, 1e9}, {1e9, 1e9}};
  Dl_info library;
  MPI_Init(&count, &arguments);
  if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtime"), &library)) return 1;
  void* const handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  send[1] = dlsym(handle, "MPI_Send");
  reduce[1] = dlsym(handle, "MPI_Allreduce");
  wait_for[1] = dlsym(handle, "MPI_Wait");
  for (int index = 0; index < trials * 8; ++index) {
    double* const own = &least[index % 4][index / 4 % 2];
    const double each = trial(index % 4, index / 4 % 2);
    if (each < *own) *own = each;
  }
  printf("%s: %.1f ns\n", names[0], least[0][0]);
  for (int kind = 1; kind < 4; ++kind) {
    const double added = least[kind][0] - least[kind][1];
    printf("%s: %.1f ns more, %.2f of that\n", names[kind], added, added / least[0][0]);
  }
  return MPI_Finalize();
}
