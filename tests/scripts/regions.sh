#!/bin/sh
# targets: native
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
first=$(watch 0)

check "the C example runs" env OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive example_regions_c
check "and leaves its result in the default folder" contains "$(countwise report countwise-results)" "region smooth: 2 threads, 400 calls"
check "the Fortran example can print its own" contains "$(COUNTWISE_OUTPUT=- example_regions_f90 2>&1)" "region time loop: 1 thread, 1 call"

export COUNTWISE_OUTPUT=r.json COUNTWISE_EVENTS=task-clock
fortran=$(region_fortran 2>errors)
check "padded and full names are one region" equals "$(value_of "$fortran" padded) $(value_of "$fortran" full)" "0 0"
check "a blank one is an error" contains "$fortran" "blank -1 A name is blank."
check "Fortran reads a value and its status" matches "$fortran" '^read 0 [1-9][0-9]* 0 1.0$'

COUNTWISE_EVENTS=$first
check "three threads count" region_work write 10 3
check "each its own writes, and none outside the region" equals "$(column r.json "$first" 2), $(column r.json "$first" 4)" "10 10 10, exact exact exact"
check "which the report adds up" matches "$(countwise report r.json)" "^$first +30 +exact"
check "a program reads its own value" equals "$(region_work read 7 0)" "7 0 1"
check "stat warns of regions in its own file" contains "$(countwise stat -o r.json region_work write 4 1 2>&1)" "Another process is writing"
check "and keeps them" equals "$(column r.json.kept-* "$first" 2)" 4
rm r.json
COUNTWISE_EVENTS=no-such-event region_work write 1 1 2>errors
check "an earlier result does not pass for that of a failed run" exits_with 3 countwise report r.json
check "each misuse is refused" contains "$(region_work misuse 0 0 2>errors)" '-6 The region "write" is not open'
check "with one message in all" equals "$(grep -c '^countwise:' errors)" 1
check "and the counts are kept" equals "$(column r.json "$first" 2)" 1
region_work open 5 0
check "a region that is never ended counts until the exit" equals "$(column r.json "$first" 2)" "10 5"
check "the report says so, and its name stays text" contains "$(countwise report r.json)" 'Region =<b>\x1b[2J'
check "the child of a fork is refused" equals "$(region_work fork 5 0 2>errors)" -1
check "and leaves the parent's result alone" equals "$(column r.json "$first" 2)" 6

(region_work crash 3 0 || :) 2>errors
check "a killed run is named, not mistaken for the one before" contains "$(countwise report r.json)" "wrote no result"
(region_work crash 3 1 || :) 2>errors
check "one that wrote in time has its counts" equals "$(column r.json "$first" 2)" 3
cp r.json earlier.json
errors=$(trap '' XFSZ && ulimit -f 0 && region_work write 4 1 2>&1)
check "with no room, the earlier result is whole" cmp r.json earlier.json
check "and the new one is printed" matches "$errors" "^$first +4 +exact"
check "and the report gives the cause" contains "$(countwise report r.json)" "ulimit -f"
check "an unknown event is named" contains "$(COUNTWISE_EVENTS=task-clok region_work write 1 1 2>&1)" "task-clock"
check "and so is a bad setting" contains "$(COUNTWISE_SPREAD=perhaps region_work write 1 1 2>&1)" "COUNTWISE_SPREAD"

COUNTWISE_EVENTS=$eight_watches
region_work write 10 1
check "eight breakpoints take turns, call by call" equals "$(eight r.json value)" "10 20 30 40 50 60 70 80"
check "as estimates from half the calls" equals "$(field r.json "$first" status) $(field r.json "$first" coverage)" "estimated 0.5"

export COUNTWISE_SPREAD=1 COUNTWISE_THREADS=2
region_work write 1 2
check "two threads spread them" equals "$(column r.json "$first" 4 | tr ' ' '\n' | sort | xargs)" "exact not-measured"
check "so that one call has every value" exits_with 0 countwise report r.json
region_work write 1 1
check "a thread that never came is named" contains "$(countwise report r.json)" "spread over 2 threads, but only 1"
check "and gives status 3" exits_with 3 countwise report r.json

COUNTWISE_OUTPUT=job COUNTWISE_THREADS=1
for rank in 0 1 2 3; do as_rank $rank 4 region_work write 5 1; done
check "the ranks share one file" equals "$(echo job/*)" "job/$(cat /proc/sys/kernel/hostname).regions.cw"
countwise report --json -o merged.json job
check "and they merge" equals "$(eight merged.json value)" "20 40 60 80 100 120 140 160"
finish
