#!/bin/sh
# targets: native
# shellcheck disable=SC2016 # The commands expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"

countwise stat --json -o s.json -e task-clock -- dd if=/dev/zero of=/dev/null bs=50M count=2 status=none
check "stat has the bytes that were written" equals "$(reading s.json io_write_bytes)" 104857600
check "and read" between "$(reading s.json io_read_bytes)" 104857600 105000000
check "and the peak of memory" between "$(reading s.json peak_memory_bytes)" 52428800 60000000
check "which its file keeps" contains "$(countwise report s.json)" "Written: 105 MB"
countwise stat --json -o s.json -- sh -c 'for _ in 1 2 3 4 5; do sleep 0.01; done; head -c 1000 /dev/zero >file'
check "a command's children count" equals "$(reading s.json io_write_bytes)" 1000
check "and their context switches" between "$(reading s.json context_switches)" 10 1000
check "perf's columns have only the events" equals "$(countwise stat -x, -e task-clock -- true 2>&1 | wc -l)" 1
check_unprivileged "an ordinary user's context switches come from the kernel's account" \
  matches "$(as_ordinary_user countwise stat -e context-switches -- sleep 0.01 2>&1)" '^context-switches +[1-9][0-9]* +exact'

first_cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
countwise stat --json -o s.json -- taskset -c "$first_cpu" sh -c 'for _ in 1 2 3; do timeout 0.5 sh -c "while :; do :; done" & done; wait'
check "three loops on one CPU are starved" matches "$(items s.json findings)" '"code": "starved"'
check "heavy writing is I/O, unless the machine is as busy" matches "$(countwise stat -- dd if=/dev/zero of=file bs=1M count=300 oflag=dsync 2>&1)" 'Input and output limit|starved of a CPU'
rm file
check "and sleep is neither" lacks "$(countwise stat -- sleep 0.5 2>&1)" "Input and output"
finish
