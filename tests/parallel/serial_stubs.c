/* A library with a serial stand-in for MPI, and a function of its own whose name is like one of MPI's. */
int MPI_Barrier(int communicator) {
  return communicator + 1;
}

double mpi_bcast(double one, double other) {
  return one + other;
}

int calls_its_own(void) {
  return MPI_Barrier(40) + (int)mpi_bcast(0.25, 0.75);
}
