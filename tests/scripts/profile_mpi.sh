#!/bin/sh
# targets: native
# shellcheck disable=SC2016,SC2317 # eval expands the variables, and check calls the functions.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
# shellcheck source=tests/scripts/lib_profile_mpi.sh
. "$TEST_SOURCE/scripts/lib_profile_mpi.sh"

compile_c() { mpicc.openmpi "$@"; }
compile_fortran() { mpifort.openmpi "$@"; }

check_own_cases "Open MPI 4"
check_shared_cases "Open MPI 4"

for ending in abort kill; do
  profiled ./mpi_work $ending >/dev/null 2>&1
  launch 2 ./mpi_work $ending >/dev/null 2>&1
  check "after '$ending' the launcher's status is as without countwise, and the report's is 3" equals "$launched $reported" "$? 3"
  check "and no efficiency passes for exact" lacks "$(field j.json mpi_load_balance status)" exact
done

for mode in polls master file; do
  check "waiting by '$mode' is an imbalance of the ranks" patiently eval "profiled ./mpi_work $mode && adds_up j.json &&
    near j.json mpi_load_balance 0.667 && equals \"\$(codes j.json)\" mpi-imbalance"
done
check "waiting that is inferred from collective I/O is an estimate" equals "$(field j.json mpi_seconds status)" estimated
cc -O0 -shared -fPIC "$TEST_SOURCE/parallel/serial_stubs.c" -o libstubs.so
check "a library's own functions stay its own, beside mpi4py" eval 'profiled /usr/bin/python3 -c "import ctypes
stubs = ctypes.CDLL(\"./libstubs.so\")
first = stubs.calls_its_own()
from mpi4py import MPI
MPI.COMM_WORLD.Barrier()
assert (first, stubs.calls_its_own(), MPI.COMM_WORLD.allreduce(1)) == (42, 42, 2)" && has_calls MPI_Barrier 2'

compile_c -O2 -shared -fPIC "$TEST_SOURCE/parallel/other_tool.c" -o libother.so
compile_c -O2 -g -fopenmp "$TEST_SOURCE/parallel/mpi_work.c" "$TEST_SOURCE/parallel/other_tool.c" -o with_tool
check "a preloaded tool and countwise both see every call" eval 'LD_PRELOAD=$PWD/libother.so profiled ./mpi_work late && has_calls MPI_Allreduce 8 && contains "$(cat said)" "tool 4"'
check "and so does one that is linked in" eval 'profiled ./with_tool late && has_calls MPI_Allreduce 8 && contains "$(cat said)" "tool 4"'

launch 1 countwise profile -o part -- ./mpi_work late : -np 1 ./mpi_work late >/dev/null
check "a job runs with only some ranks profiled" equals $? 0
countwise report --json -o j.json part
check "and has no load balance" equals "$? $(reading j.json mpi_load_balance) $(reading j.json parallel_efficiency)" "3 null null"

profiled ./mpi_work late
countwise report -o merged.cw job
check "a merged job has the same answer" agree "$(countwise report merged.cw)" "$(countwise report job)"
check "and so has its JSON" agree "$(countwise report j.json)" "$(countwise report job)"
check "what MPI writes as it starts is no I/O of the job's" between "$(reading j.json io_write_bytes)" 0 2000

cases=${COUNTWISE_TEST_DATA:-}/cases/parallel
[ -d "$cases" ] || { skip "mpi4py, and the OpenMP and I/O programs with known losses" "no COUNTWISE_TEST_DATA" && finish; }
check "mpi4py" patiently eval 'profiled /usr/bin/python3 "$cases/mpi_imbalance.py" && near j.json parallel_efficiency 0.667 mpi_load_balance 0.667 && has_calls MPI_Allreduce 8 64'
cc -O2 -g -fopenmp "$cases/omp_imbalance.c" -o omp_gcc && clang -O2 -g -fopenmp "$cases/omp_imbalance.c" -o omp_llvm
for case in 'omp_gcc tasks' 'omp_gcc dynamic' 'omp_llvm barrier' omp_llvm; do
  check "$case" patiently eval "countwise profile --json -o j.json -- ./$case &&
    near j.json parallel_efficiency 0.625 openmp_serialisation 0.833 openmp_load_balance 0.75 openmp_scheduling 1"
done
cc -O2 -g "$cases/io_bound.c" -o io_bound
finds_the_io() {
  said=$(countwise profile --json -o j.json -- ./io_bound "$1") && equals "$(codes j.json)" io || return
  within_percent "$(reading j.json io_write_bytes)" "${said%% *}" 1 && between "$(reading j.json peak_memory_bytes)" 67108864 90000000 &&
    within_percent "$(reading j.json io_seconds)" "${said##* } * $(reading j.json thread_seconds)" 5
}
for calls in plain stdio; do check "io_bound with $calls calls" patiently finds_the_io $calls; done
finish
