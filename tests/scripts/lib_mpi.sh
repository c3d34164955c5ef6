# shellcheck shell=sh

# launch RANKS COMMAND...: with shared memory and the loopback interface, and nothing else. FRONT may hold words that go before mpirun.
launch() {
  # shellcheck disable=SC2086 # Several words.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive \
    $FRONT mpirun.openmpi --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -np "$@"
}
