#!/bin/sh
# targets: power10 arm64
# guest: GUEST_MODULES=tests/kernel GUEST_NODES=2 GUEST_CORES=2 GUEST_QEMU=10 GUEST_ICOUNT=2
# Shared PMUs under Linux's perf core, on two packages that together read 144 GB/s and write 72, and take 300 W.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

pose() {
  rmmod shared_pmus 2>/dev/null
  insmod /lib/modules/shared_pmus.ko "$@"
}
measure() { countwise stat --json -o r.json "$@" 2>errors; }
value() { field r.json "$1" value; }
# share NAME OTHER: the first's value over the other's.
share() { awk "BEGIN { print $(value "$1") / $(value "$2") }"; }
parameters=/sys/module/shared_pmus/parameters

# A guest that sleeps skips ahead, so long runs cost nothing.
for family in icelake granite skylake alderlake zen4 grace cmn altra power9_opal power10_opal power9 power10; do
  pose family=$family
  measure -M memory sleep 30
  check "$family moves 216 GB/s" within_percent "$(value memory_bandwidth)" 216 1
  [ $family = cmn ] || check "$family reads twice what it writes" within_percent "$(share memory_read_bytes memory_write_bytes)" 2 1
done

measure -M memory_bandwidth sleep 0.2
check "a run shorter than the firmware's updates is not measured" equals "$(field r.json memory_bandwidth status)" not-measured
measure -M memory_bandwidth sh -c "sleep 30; echo 1 >$parameters/glitches"
check "a failed hypervisor call gives no absurd value" matches "$(field r.json memory_bandwidth status) $(value memory_bandwidth)" '^(not-measured null|exact 21[4-8]\.)'
pose family=power10 chips=2
measure -M memory_bandwidth sleep 30
check "chips that do not open are left out" within_percent "$(value memory_bandwidth)" 216 1
pose family=power10 permitted=0
check "the partition's setting is named" contains "$(countwise stat -M memory sleep 2 2>&1)" "Performance Information Collection"

pose family=icelake
measure -M energy sleep 10
check "the packages take 300 W" within_percent "$(value package_power)" 300 1
check "and the memory 30" within_percent "$(value memory_energy)" 300 1
measure -e uncore_imc/cas_count_read/ sleep 10
check "a named event is a raw count, with its unit" equals "$(field r.json uncore_imc/cas_count_read/ unit)" MiB
check "over every instance" within_percent "$(value uncore_imc/cas_count_read/)" 22500000000 1
check "it says whose traffic it is" contains "$(countwise report r.json)" "other jobs"
measure --per package -M memory_bandwidth sleep 10
check "each package has its own" matches "$(column r.json memory_bandwidth 2)" '^21[56]\.[0-9]* 7[12]\.[0-9]* 14[34]\.'
measure -C 0,3 -M memory_bandwidth sleep 10
check "any CPU of a package stands for it" within_percent "$(value memory_bandwidth)" 216 1
measure -I 2000 -M memory_bandwidth sleep 5
check "a timeline has the rate of each interval" within_percent "$(column r.json memory_bandwidth 2 | cut -d ' ' -f 3)" 216 1
COUNTWISE_OUTPUT=r.json COUNTWISE_METRICS=memory_bandwidth region_work nap 3 4000
check "a region's rate is over its own time" within_percent "$(column r.json memory_bandwidth 2)" 216 1
out=$(papi_steps add=perf::TASK-CLOCK add=memory_bytes add=duration_time start sleeps=1000 stop)
check "PAPI has it in one set with other events" within_percent "$(awk "BEGIN { print $(value_of "$out" stop 2) / $(value_of "$out" stop 3) }")" 216 2

for launcher in told_the_node_rank untold; do
  for rank in 0 1 2 3; do
    node_rank=$([ $launcher = untold ] || echo $rank)
    COUNTWISE_RANK=$rank COUNTWISE_RANKS=4 COUNTWISE_NODE_RANK=$node_rank countwise stat -o $launcher -M memory_bandwidth sleep 60 &
  done
  wait
  check "four ranks, $launcher, add it once" within_percent "$(column $launcher memory_bandwidth 2)" 216 2
done

text=$(as_ordinary_user countwise stat -e task-clock -M memory sleep 1 2>&1)
check "an ordinary user gets the cause and the remedy, once" equals "$(echo "$text" | grep -c 'perf_event_paranoid')" 1
check "and the rest of the request" matches "$text" '^task-clock .* exact'
echo 0 >/proc/sys/kernel/perf_event_paranoid
check "and with that remedy, the value" matches "$(as_ordinary_user countwise stat -M memory_bandwidth sleep 10 2>&1)" '^memory_bandwidth +21[56]\.'
echo 2 >/proc/sys/kernel/perf_event_paranoid

pose family=granite counters=2
measure -M memory_bandwidth sleep 3
check "with too few counters it is estimated" equals "$(field r.json memory_bandwidth status)" estimated
check "and still right" within_percent "$(value memory_bandwidth)" 216 3
check "a group that is too large is a conflict" exits_with 2 countwise stat \
  -e '{uncore_imc/cas_count_read_sch0/,uncore_imc/cas_count_read_sch1/,uncore_imc/cas_count_write_sch0/}' true

pose family=icelake
measure -M memory_bandwidth sh -c 'sleep 10; echo 0 >/sys/devices/system/cpu/cpu2/online; sleep 10'
check "it goes on when the CPU that reads it goes offline" within_percent "$(value memory_bandwidth)" 216 2
finish
