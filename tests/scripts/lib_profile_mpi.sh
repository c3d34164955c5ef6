# shellcheck shell=sh disable=SC2016
# The checks of profile that hold for any MPI, after lib_profile.sh. The script defines `launch RANKS COMMAND...`,
# and `compile_c` and `compile_fortran`, which take a compiler's arguments.

# profiled PROGRAM ARGUMENT...: on two ranks. It leaves j.json, and the ranks' output in `said`.
profiled() {
  rm -rf job
  launch 2 countwise profile -o job -- "$@" >said
  launched=$?
  countwise report --json -o j.json job
  reported=$?
  equals "$launched $reported" "0 0"
}

site_of() { items j.json mpi_sites | grep "\"function\":\"$1\""; }

# has_calls FUNCTION CALLS [BYTES]
has_calls() {
  calls=$(items j.json mpi_functions | grep "\"function\":\"$1\"")
  equals "$(member "$calls" calls)" "$2.0" && { [ $# = 2 ] || equals "$(member "$calls" bytes | sed 's/\.0$//')" "$3"; }
}

names_the_late_rank() {
  profiled ./mpi_work late && adds_up j.json || return
  worked=$(awk '/^worked/ { sum += $2 } END { print sum }' said)
  within_percent "$(reading j.json compute_seconds)" "$worked" 3 && equals "$(codes j.json)" mpi-imbalance
}

# check_own_cases NAME
check_own_cases() {
  compile_c -O2 -g -fopenmp "$TEST_SOURCE/parallel/mpi_work.c" -o mpi_work
  line=$(grep -n 'the line that waits' "$TEST_SOURCE/parallel/mpi_work.c" | cut -d : -f 1)
  check "$1: an imbalance is found" patiently names_the_late_rank
  check "$1: with the rank and the line" matches "$(items j.json findings)" "rank 1 on .* MPI_Allreduce at mpi_work.c:$line"
  check "$1: and a command with the launcher" matches "$(items j.json findings)" '"next": "mpi(run|exec)[a-z.]*( --oversubscribe)? -n 2 countwise record .* -- ./mpi_work late && countwise report'
  check "$1: its calls and bytes are exact" has_calls MPI_Allreduce 8 192
  check "$1: on a duplicate of the world it is waiting" between "$(member "$(site_of MPI_Allreduce)" waiting_seconds)" 0.6 60
  check "$1: the time in MPI is shown as such among the functions" matches \
    "$(launch 2 countwise profile -F 5000 -o sampled -- ./mpi_work large >/dev/null && countwise report --top 0 sampled)" '[0-9]% .*\[MPI_Allreduce\]'
  check "$1: one rank alone has no load balance" equals "$(countwise report --json --rank 1 -o one.json job; reading one.json mpi_load_balance)" null
  check "$1: nor any waiting that it could tell" contains "$(items one.json mpi_sites)" '"waiting_seconds":null'
  check "$1: a balanced job has no finding" patiently eval 'profiled ./mpi_work even && equals "$(codes j.json)" ""'
  check "$1: ranks that wait for requests in turn" patiently eval 'profiled ./mpi_work requests && equals "$(codes j.json)" mpi-serialisation && near j.json mpi_serialisation 0.5 mpi_transfer 1'
  check "$1: odd arguments pass" profiled ./mpi_work arguments
  check "$1: and only those that MPI used are sized" eval 'has_calls MPI_Allgatherv 2 8 && has_calls MPI_Gather 2 4 && has_calls MPI_Send 2 null && has_calls MPI_Ssend 2 null'
  check "$1: threads may call at once" eval 'profiled ./mpi_work threads && adds_up j.json && equals "$(field j.json mpi_seconds status)" estimated'
  check "$1: a rank may fork" eval 'profiled ./mpi_work fork && has_calls MPI_Barrier 4 && contains "$(cat said)" child'
}

# check_shared_cases NAME
check_shared_cases() {
  cases=${COUNTWISE_TEST_DATA:-}/cases/parallel
  [ -d "$cases" ] || { skip "$1: the programs with known losses" "no COUNTWISE_TEST_DATA" && return; }
  for program in mpi_imbalance mpi_pipeline hybrid; do compile_c -O2 -g -fopenmp "$cases/$program.c" -o $program; done
  unequal='near j.json parallel_efficiency 0.667 mpi_load_balance 0.667 mpi_communication 1 mpi_serialisation 1 mpi_transfer 1 && has_calls MPI_Allreduce 8 64'
  check "$1: mpi_imbalance" patiently eval "profiled ./mpi_imbalance && $unequal"
  check "$1: mpi_imbalance rotate" patiently eval 'profiled ./mpi_imbalance rotate &&
    near j.json parallel_efficiency 0.667 mpi_load_balance 1 mpi_communication 0.667 mpi_serialisation 0.667 mpi_transfer 1'
  check "$1: mpi_pipeline" patiently eval 'profiled ./mpi_pipeline && has_calls MPI_Send 8 32 &&
    near j.json parallel_efficiency 0.5 mpi_load_balance 1 mpi_communication 0.5 mpi_serialisation 0.5 mpi_transfer 1'
  check "$1: hybrid" patiently eval 'profiled env OMP_WAIT_POLICY=passive ./hybrid && adds_up j.json && near j.json parallel_efficiency 0.469 \
    mpi_load_balance 0.75 mpi_communication 1 openmp_serialisation 0.833 openmp_load_balance 0.75 openmp_scheduling 1'
  for binding in F08 USE_MPI MPIF_H; do
    compile_fortran -O2 -g -D$binding "$cases/mpi_imbalance_f08.F90" -o fortran
    check "$1: Fortran with $binding" patiently eval "profiled ./fortran && $unequal && has_calls MPI_Barrier 2"
    check "$1: and its line" contains "$(site_of MPI_Allreduce)" mpi_imbalance_f08.F90
  done
}
