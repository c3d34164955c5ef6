/* Another PMPI tool, to be preloaded or linked in: it counts the calls of MPI_Allreduce. */
#include <mpi.h>
#include <stdio.h>

static int calls;

int MPI_Allreduce(const void* sent, void* received, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm communicator) {
  ++calls;
  return PMPI_Allreduce(sent, received, count, type, operation, communicator);
}

int MPI_Finalize(void) {
  printf("tool %d\n", calls);
  return PMPI_Finalize();
}
