#!/bin/sh
# targets: arm64
# guest: GUEST_CPU=max,pauth=off
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

out=$(papi_steps add=PAPI_TOT_INS add=cycles add=r8 add=inst_retired add=IPC add=perf::TASK-CLOCK start loop=10000000 stop)
for position in 1 2 3 4; do
  check "value $position counts on a CPU that no table knows" \
    within_percent "$(value_of "$out" stop $position)" 20000000 0.1
done
check "so does IPC" within_percent "$(value_of "$out" stop 5)" 1000000 0.1
check "and a software event" within_percent "$(value_of "$out" stop 6)" 20000000 2

out=$(papi_steps add=r1 add=r2 add=r3 add=r4 add=r5 add=r8 say=six add=r10 multiplex add=r10 start loop=50000000 stop 2>errors)
check "its six counters are found by trial" equals "$(printf '%s\n' "$out" | head -n 2 | tr '\n' ' ')" "six add failed -8 "
check "and a seventh event rotates" within_percent "$(value_of "$out" stop 6)" 100000000 1
finish
