#!/bin/sh
# targets: native
# A made-up folder of a shared PMU, which really counts a software clock, gives what perf gives.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

devices=/sys/bus/event_source/devices
for pmu in uncore_imc_0 uncore_imc_1; do
  mkdir -p "sysfs/$pmu/format" "sysfs/$pmu/events"
  (cd "sysfs/$pmu" && cat "$devices/software/type" >./type && echo 0 >cpumask && echo config:0-7 >format/event &&
    echo event=0 >events/cas_count_read && echo 6.103515625e-5 >events/cas_count_read.scale && echo MiB >events/cas_count_read.unit)
done
in_made_up_sysfs() { unshare -m sh -c "mount --bind sysfs $devices && $1" 2>&1; }

if [ "$(id -u)" = 0 ] && in_made_up_sysfs 'perf stat -a -e uncore_imc/cas_count_read/ true' >errors; then
  both=$(in_made_up_sysfs 'perf stat -x, -o perf.csv -a -e uncore_imc/cas_count_read/ -- \
    countwise stat -x, -e uncore_imc/cas_count_read/ sleep 2')
  theirs=$(grep cas_count perf.csv)
  check "the scaled sum over instances is perf's" within_percent "${both%%,*}" "${theirs%%,*}" 5
  check "in the same unit" equals "$(echo "$both" | cut -d, -f2)" "$(echo "$theirs" | cut -d, -f2)"
else
  skip "scaled values agree with perf's" "it takes root, perf and a mount namespace"
fi
finish
