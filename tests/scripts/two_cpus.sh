#!/bin/sh
# targets: arm64
# guest: GUEST_CORES=2 GUEST_ICOUNT=off
# Things that need CPUs which really run at the same time.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

check "an inherited set is read while threads come and go" rough_host thread_churn papi perf::CPU-CLOCK
check "one with a pinned counter too" rough_host thread_churn papi PAPI_TOT_CYC

online=/sys/devices/system/cpu/cpu1/online
countwise stat -C 1 --json -o r.json -e cycles sleep 0.2
check "a CPU that stays online is counted exactly" equals "$(field r.json cycles status)" exact
countwise stat -C 0,1 --json -o r.json -e cycles sh -c "sleep 0.1; echo 0 >$online; echo 1 >$online; sleep 0.3"
check "one that goes offline is not" matches "$(field r.json cycles status)" '^(estimated|not-measured)$'
check "and the reason says so" contains "$(field r.json cycles reason)" offline
finish
