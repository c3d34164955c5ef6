#!/bin/sh
# targets: native power10 arm64
# guest: GUEST_QEMU=10
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_record.sh
. "$TEST_SOURCE/scripts/lib_record.sh"

if ! has_hardware_counters; then
  skip "sampling on cycles" "no hardware counters"
  finish
fi
[ "$TEST_TARGET" = native ] && millions=400 || millions=80

# At a frequency the samples are fewer and differ in weight, so it takes more work to know a share as well.
record_lines p.csv hot_spots $((3 * millions))
check "by default, cycles give the functions and their lines" has_lines p.csv cycles
record_lines p.csv -e cycles:200003 hot_spots "$millions"
check "and so does a period" has_lines p.csv cycles
check "no sample is missing" equals "$(sed 1d p.csv | cut -d , -f 2 | sort -u)" exact
if [ "$TEST_TARGET" != native ]; then
  counted=$(countwise stat --csv -e cycles hot_spots "$millions" 2>&1 | grep -oE ',[0-9]{8,},' | tr -d ,)
  check "there is one sample a period" within_percent "$(samples_in p.csv cycles)" $((counted / 200003)) 3
  for way in threads children; do
    record_lines p.csv -e PAPI_TOT_CYC:200003,cpu-clock hot_spots "$millions" $way
    check "a preset follows $way" has_lines p.csv PAPI_TOT_CYC
    check "and so does a second event" has_lines p.csv cpu-clock
  done
fi

record_lines p.csv -k -e cycles:200003 dd if=/dev/zero of=/dev/null bs=64k count=3000
check "-k names the kernel's functions" matches "$(cat p.csv)" ',\[kernel\],[a-z_]+,'

case $TEST_TARGET in
power10) clash=PM_1FLOP_CMPL,PM_2FLOP_CMPL several=PAPI_L1_DCM operand=PM_ST_MISS_L1 ;;
arm64) clash=r1,r2,r3,r4,r5,r10,r12 several=PAPI_LST_INS operand=LD_SPEC ;;
*) finish ;;
esac
check "events that would take turns are refused" contains "$(countwise record -e $clash true 2>&1)" "separate runs"
check "a preset with several operands names them" contains "$(countwise record -e $several true 2>&1)" $operand

limit=/proc/sys/kernel/perf_event_max_sample_rate
earlier=$(cat $limit)
echo 1000 >$limit
check "throttling is reported" matches "$(countwise record -e cycles:100000 hot_spots 20 2>&1)" \
  'cycles is estimated: the kernel throttled it [0-9]+ times'
check "the default frequency keeps to the kernel's limit" contains "$(countwise record hot_spots 1 2>&1)" "1,000 a second"
check "a higher one is refused" exits_with 2 countwise record -F 2000 true
echo "$earlier" >$limit

chmod 777 .
check "a user with no privilege and no locked memory of their own can record" matches \
  "$(su nobody -c "ulimit -l 0; PATH=$PATH countwise record -e cycles,cpu-clock hot_spots 10" 2>&1)" 'hot_spots +heavy'
finish
