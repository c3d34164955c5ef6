# shellcheck shell=sh
# targets: native power10 arm64
# guest: GUEST_QEMU=10 GUEST_TIMEOUT=900
. "$TEST_SOURCE/scripts/lib.sh"

# One run serves all the checks, since it is slow under an emulator.
if as_ordinary_user test -x "$TEST_PREFIX"; then user=as_ordinary_user; else user="env"; fi
report=$($user USER=somebody HOME="$PWD/somebody" countwise doctor --full 2>errors)
status=$?
check "the status tells whether a check failed" equals "$status" "$(printf '%s\n' "$report" | grep -q '^failed' && echo 3 || echo 0)"
check "the doctor may count its own threads" matches "$report" '^ok +permission \(user mode\)'
check "first touch has its known pattern" matches "$report" '^ok +memory-sampling \(first touch\)'
check "the file is asked for" contains "$(cat errors)" "send countwise-report.json"
if has_hardware_counters; then
  check "the known loop is counted" matches "$report" '^ok +known-count \(instructions'
  check "on every counter at once" matches "$report" '^ok +all-counters'
  check "stat counts a loop" matches "$report" '^ok +command \(stat'
  check "the stock component's presets count" matches "$report" '^ok +stock \(presets'
  passed=ok
else
  check "the missing PMU is explained" matches "$report" '^failed +pmu'
  check "the summary claims no meaning" contains "$report" "No preset or metric was checked."
  passed=partial
fi
for trial in start-stop reset accum restart threads fork inherit attach; do
  check "PAPI's trial $trial passes" matches "$report" "^$passed +papi \\($trial\\)"
done
# QEMU's Arm counter of instructions interrupts only at a timer's tick, with the stock component too.
if [ "$TEST_TARGET" = arm64 ]; then passed=failed; fi
check "overflow is judged by its signals" matches "$report" "^$passed +papi \\(overflow\\): Counted"
check "a read is timed beside the stock component's" matches "$report" '^(ok|warning) +stock \(PAPI_read\)'
check "an unknown trial is refused" exits_with 2 countwise doctor --trial nothing
for name in somebody "$PWD" "$TEST_PREFIX" "\"$(uname -n)"; do
  check "the file does not have $name" lacks "$(cat countwise-report.json)" "$name"
done
judged() { printf '%s\n' "$1" | grep -E '^[a-z]+ +(meaning|papi|command|stock)' | sed 's/:.*//'; }
check "the file replays to the same verdicts" agree "$(judged "$(countwise doctor --replay countwise-report.json)")" "$(judged "$report")"
# QEMU counts no branches: a real case of a counter that opens and runs but does not count.
if [ "$TEST_TARGET" = power10 ]; then
  check "a dead counter is found" matches "$report" '^failed +known-count \(PM_BR_TAKEN_CMPL.*Counted 0'
fi
if [ "$TEST_TARGET" != native ]; then
  check "instructions mean what they should" matches "$report" '^ok +meaning \(PAPI_TOT_INS'
  check "loads, which QEMU does not count, are found dead" matches "$report" '^failed +meaning \(PAPI_LD_INS.*does not count'
  check "and nothing passes that QEMU does not count" equals \
    "$(judged "$report" | sed -n -E 's/^(ok|partial) +meaning \((.*)\)/\2/p' | grep -v cpi_total | xargs)" "PAPI_TOT_INS PAPI_TOT_CYC ipc clock_rate"
  export COUNTWISE_SELF_TEST="$PWD/self-test.tsv"
  countwise doctor --replay countwise-report.json --install >/dev/null 2>&1
  check "once that is installed, PAPI's value is suspect" matches \
    "$(papi_steps add=PAPI_LD_INS add=PAPI_LD_INS:status start loop=1000 stop 2>errors)" '^stop 0 2$'
  check "with the reason" contains "$(cat errors)" "does not count"
fi
check "the report holds the machine" countwise topology --machine countwise-report.json
finish
