#!/bin/sh
# targets: native power10 arm64
# The counts of a program that waits by spinning must be those of its work. MPI is a double here.
# shellcheck disable=SC2317 # check calls the functions.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"

if [ "$TEST_TARGET" = native ]; then event=page-faults; else event=instructions; fi
# QEMU's Power10 stops counting when its counter of cycles overflows, so that must be in use, and be reset.
if [ "$TEST_TARGET" = power10 ]; then events=instructions,cycles; else events=$event; fi

# counts_of COMMAND...: of the whole run, then of its region.
counts_of() {
  countwise profile -F 0 --csv -o c.csv -e $events -- "$@" >/dev/null
  awk -F, -v event=$event '$1 == event { if (/,(solve|around),/) region += $2; else whole = $2 } END { print whole, region }' c.csv
}

# is_as_without_waits TRUTH COMMAND...
is_as_without_waits() {
  counts=$(shift && counts_of "$@")
  echo "# $*: $counts" >&3
  within_percent "${counts% *}" "$1" 5 && within_percent "${counts#* }" "$1" 5
}

exec 3>&1
truth=$(counts_of spin_work none) && truth=${truth% *}
if [ $event = instructions ]; then known=200000000; else known=32000; fi
# The guests count the kernel's instructions too.
check "the work is counted" between "$truth" $known $((known * 3))
countwise stat --json -o s.json -e $events -- spin_work short
check "with its spinning it has far more" between "$(reading s.json $event)" $((truth * 13 / 10)) 1e12
# On a crowded machine the rate of spinning is not steady, which the method assumes, so it may take another try.
for waits in long short mixed; do
  check "$waits waits in MPI are taken out" patiently is_as_without_waits "$truth" spin_work $waits
done
countwise profile --json -o p.json -e $events -- spin_work short
check "such a count is an estimate" equals "$(field p.json $event status)" estimated
check "with its coverage" between "$(field p.json $event coverage)" 0.2 0.95
check "the calls are counted" matches "$(items p.json mpi_sites)" '"function":"MPI_Wait","calls":4000'
check "and the parts add up" adds_up p.json

export OMP_WAIT_POLICY=passive
truth=$(counts_of team_work counted) && truth=${truth% *}
export OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite
check "OpenMP's spinning is taken out" is_as_without_waits "$truth" team_work counted

[ "$TEST_TARGET" = power10 ] || finish
countwise profile --json -o p.json -- spin_work short
check "the overview's groups all run" equals "$? $(field p.json cpi_total status) $(field p.json gflops status)" "0 estimated estimated"
check "and give the work's instructions" within_percent "$(reading p.json instructions)" "$(counts_of spin_work none | cut -d ' ' -f 1)" 5
check "an ordinary user has them too" matches "$(as_ordinary_user countwise profile -- team_work counted 2>&1)" '^ipc +[0-9.]+ +estimated'
finish
