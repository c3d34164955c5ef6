# shellcheck shell=sh
# targets: native power10 arm64
. "$TEST_SOURCE/scripts/lib.sh"

report=$(countwise doctor)
check "the doctor may count its own threads" matches "$report" '^ok +permission \(user mode\)'
if has_hardware_counters; then
  check "the known loop is counted" matches "$report" '^ok +known-count \(instructions'
  check "on every counter at once" matches "$report" '^ok +all-counters'
else
  check "the missing PMU is explained" matches "$report" '^failed +pmu'
fi
# QEMU counts no branches: a real case of a counter that opens and runs but does not count.
if [ "$TEST_TARGET" = power10 ]; then
  check "a dead counter is found" matches "$report" '^failed +known-count \(PM_BR_TAKEN_CMPL.*Counted 0'
  check "and the status says so" exits_with 3 countwise doctor
fi
countwise doctor --json -o report.json 2>/dev/null
meanings() { printf '%s\n' "$1" | grep '^[a-z]* *meaning' | sed 's/:.*//'; }
if [ "$TEST_TARGET" != native ]; then
  check "instructions mean what they should" matches "$report" '^ok +meaning \(PAPI_TOT_INS'
  check "loads, which QEMU does not count, are found dead" matches "$report" '^failed +meaning \(PAPI_LD_INS.*does not count'
  check "and nothing passes that QEMU does not count" equals \
    "$(meanings "$report" | sed -n 's/^ok.*(\(.*\))/\1/p' | xargs)" "PAPI_TOT_INS PAPI_TOT_CYC"
  check "the file replays to the same verdicts" equals "$(meanings "$(countwise doctor --replay report.json)")" "$(meanings "$report")"
  export COUNTWISE_SELF_TEST="$PWD/self-test.tsv"
  countwise doctor --replay report.json --install >/dev/null 2>&1
  check "once that is installed, PAPI's value is suspect" matches \
    "$(papi_steps add=PAPI_LD_INS add=PAPI_LD_INS:status start loop=1000 stop 2>errors)" '^stop 0 2$'
  check "with the reason" contains "$(cat errors)" "does not count"
fi
check "the report holds the machine" countwise topology --machine report.json
finish
