#!/bin/sh
# targets: arm64
# guest: GUEST_CORES=4
# shellcheck disable=SC2086 # $show and $steps are several words.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

events=r8,r41,r42,r43,r44
show="$(command -v grep) Cpus_allowed_list /proc/self/status"
# busy CPUS COMMAND...: on those CPUs, while someone else has four of CPU 1's six general counters.
busy() { stat_work hold 1 4 10 taskset -c "$@"; }
binding_in() { value_of "$1" Cpus_allowed_list:; }

check "stat binds nothing unasked" equals "$(binding_in "$(busy 0-3 countwise stat -e $events $show 2>errors)")" 0-3
out=$(busy 0-3 countwise stat --place --json -o r.json -e $events $show)
check "--place avoids the busy CPU" equals "$(binding_in "$out")" 0,2-3
check "and says so" contains "$(cat r.json)" "Bound to CPU 0,2-3 out of 0-3"
check "so that nothing rotates" lacks "$(cat r.json)" estimated
check "events that fit there keep it" equals "$(binding_in "$(busy 0-3 countwise stat --place -e r8,r41 $show 2>errors)")" 0-3

rank=0
for mask in 0-1 2-3; do
  as_rank $rank 2 busy $mask countwise stat --place -o job -e $events $show >"rank$rank"
  rank=1
done
check "each rank stays inside its binding" equals "$(binding_in "$(cat rank0)") $(binding_in "$(cat rank1)")" "0 2-3"
check "and its file says where it ran" contains "$(countwise report --json --rank 0 job)" '"cpus": "0"'
busy 1 countwise stat --place --json -o r.json -e $events stat_work loop 50000000
check "with only the busy CPU, the events rotate there" equals "$(field r.json r41 status)" estimated

out=$(HWLOC_SYNTHETIC='core:4 pu:1' busy 0-3 countwise stat --place -e $events $show 2>&1)
check "a binding that hwloc only pretends to make is not claimed" contains "$out" "Not placed."
check "and the command runs as it would have" equals "$(binding_in "$out")" 0-3

steps="add=INST_RETIRED add=LD_SPEC add=ST_SPEC add=DP_SPEC add=countwise:::INST_RETIRED:status start loop=1000000 stop binding"
check "PAPI binds nothing unasked" equals "$(binding_in "$(busy 1-2 papi_steps $steps 2>errors)")" 1-2
out=$(COUNTWISE_PLACE=1 busy 1-2 papi_steps $steps)
check "COUNTWISE_PLACE moves a PAPI program" equals "$(binding_in "$out")" 2
check "to where its set is exact" equals "$(value_of "$out" stop 5)" 0

export COUNTWISE_OUTPUT=r.json COUNTWISE_EVENTS=$events OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
busy 1 region_work loop 20 25000
check "regions take turns on the busy CPU" equals "$(column r.json r41 4)" "estimated estimated"
COUNTWISE_PLACE=1 busy 0-3 region_work loop 20 25000
check "and are exact once placed" equals "$(column r.json r41 4)" "exact exact"

# Beside instructions, five general counters are left: two groups.
COUNTWISE_EVENTS=r41,r42,r43,r44,r45,r46,r47,r49,r4a,r4b
COUNTWISE_SPREAD=1 COUNTWISE_PLACE=1 busy 0-3 region_work loop 1 1000000
check "two placed threads each count one group exactly" equals "$(column r.json r41 4 | tr ' ' '\n' | sort | xargs)" "exact not-measured"
check "and between them every event" exits_with 0 countwise report r.json
finish
