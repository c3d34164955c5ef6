#!/bin/sh
# targets: native power10 arm64
# guest: GUEST_QEMU=10
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

# samples_are_right OUTPUT LINE THRESHOLD PERCENT [COUNT]: one overflow a threshold, three quarters in one function.
samples_are_right() {
  total=$(value_of "$1" "$2" 1) count=$(value_of "$1" "$2" 3)
  between "$total" "$((${5:-$count} * (100 - $4) / $3 / 100))" "$((count * (100 + $4) / $3 / 100))" &&
    between "$((100 * $(value_of "$1" "$2" 2) / total))" $((75 - $4)) $((75 + $4))
}

if [ "$TEST_TARGET" = native ]; then
  # A shared machine's clock is no measure of a loop, so here only the mechanism is checked.
  for method in hardware profile; do
    out=$(papi_overflow $method 2 200000 perf::TASK-CLOCK)
    check "$method: the sets are cleaned up" lacks "$out" failed
    for thread in 0 1; do
      check "$method: thread $thread is sampled in its loop" between "$(value_of "$out" thread$thread.0 2)" 20 1e5
    done
  done
  finish
fi

out=$(papi_overflow hardware 1 1000000 PAPI_TOT_CYC)
check "a preset interrupts once a threshold, where the time goes" samples_are_right "$out" thread0.0 1000000 3
check "and is counted too" within_percent "$(value_of "$out" thread0.0 3)" 200000000 2
out=$(papi_overflow profile 1 1000000 PAPI_TOT_CYC)
check "PAPI_sprofil fills its buckets" samples_are_right "$out" thread0.0 1000000 3
out=$(papi_overflow hardware 3 1000003 PAPI_TOT_CYC,perf::TASK-CLOCK)
for thread in thread0 thread1 thread2; do
  check "two events in three threads: $thread's cycles" samples_are_right "$out" $thread.0 1000003 3
  # The clock also counts time in the kernel, where Arm samples only some of it. So the loop is the least there.
  check "and its clock" samples_are_right "$out" $thread.1 1000003 3 "$([ "$TEST_TARGET" = power10 ] || echo 200000000)"
done
out=$(papi_overflow software 1 1000000 PAPI_TOT_INS)
check "forced software overflow calls the handler, also after a refused profile" between "$(value_of "$out" thread0.0 2)" 10 200

case $TEST_TARGET in
power10) others="PM_1FLOP_CMPL PM_2FLOP_CMPL PM_4FLOP_CMPL" several=PAPI_L1_DCM operand=PM_DATA_FROM_L1MISS ;;
*) others="r41 r42 r43 r44 r45 r46 r47 r48 r49" several=PAPI_LST_INS operand=LD_SPEC ;;
esac
# shellcheck disable=SC2086
out=$(papi_overflow hardware 1 1000000 PAPI_TOT_CYC $others)
check "a sampled event stays on while others rotate" between "$(value_of "$out" thread0.0 1)" 197 205
check "overflow on several operands names them" contains "$(papi_overflow hardware 1 1000 $several 2>&1)" $operand
finish
