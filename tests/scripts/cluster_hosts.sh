#!/bin/sh
# targets: cluster
# Under MPICH's Hydra and Open MPI 5, on two hosts.
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_cluster.sh
. "$TEST_SOURCE/scripts/lib_cluster.sh"
first=$(watch 0)
subcommands='stat record profile'
build_with "$TEST_MPICH" with-hydra
build_with "$TEST_OPEN_MPI" with-open_mpi
# Each takes the words to go in front of it, and then its own.
hydra() {
  # shellcheck disable=SC2086 # Several words.
  (front=$1 && shift && timeout 120 $front "$TEST_MPICH/bin/mpiexec" -launcher ssh -launcher-exec "$PWD/remote-shell" -hosts far1:2,far2:2 "$@")
}
open_mpi() {
  # shellcheck disable=SC2086
  (front=$1 && shift && timeout 120 $front "$TEST_OPEN_MPI/bin/mpirun" --mca plm_ssh_agent "$PWD/remote-shell" --host far1:2,far2:2 --bind-to none "$@")
}

# crashes_alike LAUNCHER. Hydra's own status depends on which of its proxies learns of the crash first.
crashes_alike() {
  for _ in 1 2 3 4 5; do
    $1 '' -n 3 "./with-$1" crash >output 2>&1
    exits_with $? "$1" '' -n 3 countwise stat -o crash "./with-$1" crash && return
  done
}

for launcher in hydra open_mpi; do
  for subcommand in $subcommands; do
    check "$subcommand leaves a job whole under $launcher" contains "$($launcher '' -n 3 countwise "$subcommand" -o $launcher-"$subcommand" ./with-$launcher)" "3 ranks"
    check "and measures all of it" matches "$(summary $launcher-"$subcommand")" "^[^:]*: 3 ranks on 2 hosts"
    check "as it does from in front" contains "$($launcher "countwise $subcommand" -n 3 ./with-$launcher 2>&1)" "with-$launcher: 3 ranks on 2 hosts"
  done
  check "a crash under $launcher ends the job as it does without countwise" crashes_alike $launcher
  check "and is in the result" matches "$(summary crash)" "Rank 1: cut off: it was killed by signal 11"
  check "a value that cannot be counted ends no rank" $launcher '' -n 3 countwise stat -o lacking -e task-clock,cycles,L1-icache-prefetches \
    sh -c '[ "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 0 ] || sleep 2'
  check "so none is cut off" lacks "$(summary lacking)" "cut off"
  $launcher '' -n 3 countwise stat -e "$first" -o reused stat_work write 100
  $launcher '' -n 3 sh -c '[ "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 2 ] || exec "$@"' - countwise stat -e "$first" -o reused stat_work write 1
  check "an earlier launch's rank does not stand in for a lost one" matches "$(summary reused)" "$first 2 estimated.*Rank 2: missing"
done
hydra '' -n 3 countwise stat -o 'own/%r.json' true
hydra '' -n 3 sh -c '[ "$PMI_RANK" = 2 ] || exec countwise stat -o own/%r.json true'
check "nor does its own file, though Hydra names no job" contains "$(summary own)" "Rank 2: missing"
hydra '' -pmi-port -n 4 countwise stat -o port true
check "Hydra's -pmi-port numbers the ranks" contains "$(summary port)" ": 4 ranks on 2 hosts"
hydra '' -n 3 countwise stat -o aborted ./with-hydra abort >output 2>&1
check "MPI_Abort gives no time of 0" lacks "$(summary aborted)" " 0.000 s"
check "and status 3" exits_with 3 countwise report aborted
check "from in front, settings reach the other hosts" equals \
  "$(COUNTWISE_MULTIPLEX=1 open_mpi 'countwise stat' -n 3 sh -c 'echo "$COUNTWISE_MULTIPLEX"' 2>errors | xargs)" "1 1 1"
finish
