/* ranks [crash|abort]: an MPI program whose first rank prints the number of ranks. Its second may fail. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0;
  int one = 1;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1 && strcmp(argv[1], "crash") == 0) {
    if (rank == 1) raise(SIGSEGV);
    /* A rank in MPI might see the lost connection before the launcher sees the crash, and give its own
     * status. */
    sleep(100);
  }
  if (argc > 1 && rank == 1 && strcmp(argv[1], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 6);
  MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks\n", ranks);
  return MPI_Finalize();
}
