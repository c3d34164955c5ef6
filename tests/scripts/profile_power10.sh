#!/bin/sh
# targets: power10
# guest: TEST_MPICH=/job/mpich
# A real MPI on Linux's Power10 driver, where instructions are really counted.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"
export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$TEST_MPICH" UCX_TLS=self,sm
ip link set lo up
echo '127.0.0.1 localhost' >/etc/hosts
hostname localhost
mkdir -p /dev/shm && mount -t tmpfs tmpfs /dev/shm
launch() { "$TEST_MPICH/mpiexec.hydra" -launcher fork -n 2 countwise "$@" -- "$TEST_MPICH/mpi_work" counted >/dev/null; }

launch stat -e instructions,cycles -o spinning
countwise report --json -o s.json spinning
check "stat counts the spinning too" between "$(reading s.json instructions)" 1100000000 1e12
launch profile -o job
countwise report --json -o j.json job
echo "# instructions: $(reading s.json instructions) with stat, and $(reading j.json instructions) with profile"
check "profile takes it out" within_percent "$(reading j.json instructions)" 800000000 5
check "and has the overview" equals "$(field j.json ipc status) $(field j.json cpi_total status)" "estimated estimated"
check "the parts add up" adds_up j.json
check "the busy rank and the call are named" matches "$(items j.json findings)" 'rank 1 on localhost is busy .* MPI_Barrier at mpi_work.c:'
check "both ranks are on the guest's one CPU" matches "$(items j.json findings)" '2 threads on 1 CPU'
finish
