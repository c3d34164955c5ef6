#!/bin/sh
# targets: power10 arm64
# The guest offers what the other scripts rely on.
. "$TEST_SOURCE/scripts/lib.sh"

check "the kernel has a PMU driver" has_hardware_counters
check "tracefs is mounted" test -r /sys/kernel/tracing/events/sched/sched_switch/id
check "PAPI's utilities run" contains "$(papi_version)" "PAPI Version: 7."
check "the kernel is Linux 6.1" matches "$(uname -r)" '^6\.1\.'
check "an ordinary user has no capabilities" \
  matches "$(as_ordinary_user cat /proc/self/status | xargs)" 'Uid: 65534 65534 .*CapEff: 0+ '
check "an ordinary user runs the installed programs" contains "$(as_ordinary_user papi_version)" "PAPI Version: 7."
check "an ordinary user writes in the scratch folder" as_ordinary_user touch "a name with spaces"
finish
