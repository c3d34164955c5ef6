#!/bin/sh
# targets: power10 arm64
# Sets that count other threads, or share the counters with other tools.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

counts_loop() { within_percent "$(value_of "$(papi_steps "$@" 2>&1)" stop)" 20000000 3; }
loop=loop=10000000
# Each takes every general counter.
if [ "$TEST_TARGET" = power10 ]; then
  fill='add=r10002 add=r20002 add=r30002 add=r40002' steal='steal=400f4' wanted=r40002
  rivals=$fill
else
  fill='add=r8 add=r8:u add=r8:k add=r8:u:k add=r23 add=r24' steal='steal=8 steal=8 steal=8 steal=8 steal=8 steal=8' wanted=r8
  rivals='add=r8:u add=r8:u:k add=r11:u add=r11:u:k add=r8:u:h add=r11:u:h'
fi

check "threads made between the add and the start are counted" \
  counts_loop assign inherit add=PAPI_TOT_INS pool=10000000 start run-pool stop
check "in every run" counts_loop assign inherit add=PAPI_TOT_INS pool=10000000 start stop start run-pool stop
check "and in a set that may rotate" counts_loop assign inherit multiplex add=PAPI_TOT_INS pool=10000000 start run-pool stop
both='add=PAPI_TOT_INS add=PAPI_TOT_CYC'
# shellcheck disable=SC2086 # These are several words.
{
  check "an inherited set counts beside a monitor" counts_loop monitor=8 assign inherit $both start thread=10000000 stop
  check "an attached one too" counts_loop monitor=8 assign worker=10000000 attach $both start finish-worker stop
  check "a whole CPU's too" counts_loop monitor=8 assign system-wide $both start $loop stop
  out=$(papi_steps monitor=8 assign system-wide multiplex $both start loop=100000000 stop 2>&1)
  check "which takes turns with it if it may rotate" within_percent "$(value_of "$out" stop)" 200000000 5
  if [ "$TEST_TARGET" = power10 ]; then
    out=$(papi_steps monitor=2 assign multiplex add=r10002 add=r20002 add=r30002 add=r40002 $both start loop=100000000 stop 2>&1)
    for value in 1 2 3 4 5 6; do
      check "multiplexed event $value takes turns on what a monitor leaves" within_percent "$(value_of "$out" stop $value)" 200000000 5
    done
  fi
  late_monitor() { papi_steps assign multiplex $rivals $both "$@" 2>/dev/null; }
  after_add=$(late_monitor monitor=2 start loop=100000000 stop)
  in_run=$(late_monitor start monitor=2 loop=30000000 read reset loop=100000000 stop)
  only_read=$(late_monitor start monitor=2 loop=30000000 read loop=70000000 stop)
  for value in 1 2 3 4 5 6; do
    check "multiplexed event $value counts beside a monitor that came after the add" \
      within_percent "$(value_of "$after_add" stop $value)" 200000000 5
    check "and beside one that came in the run" within_percent "$(value_of "$in_run" stop $value)" 200000000 5
    check "also with no reset" within_percent "$(value_of "$only_read" stop $value)" 200000000 5
  done
  out=$(papi_steps assign inherit add=$wanted pool=10000000 start fork $steal $loop exit stop 2>errors)
  check "counters that only a child lost are not passed off as a count" contains "$out" "stop failed -5"

  check "a stopped set leaves its counters to other tools" equals "$(papi_steps $fill start stop outside=${wanted#r} | tail -n 1)" "outside 100"
  out=$(COUNTWISE_KEEP_ARMED=1 papi_steps $fill start stop outside=${wanted#r} holder exec outside=${wanted#r})
  check "an armed one keeps them, but not past an exec" equals "$(echo "$out" | tail -n 2 | xargs)" "outside 0 outside 100"
}

out=$(papi_steps add=PAPI_TOT_INS add=PAPI_TOT_INS:status add=PAPI_TOT_INS:coverage start $loop switch-off $loop switch-on stop \
  switch-off start $loop stop 2>errors)
check "a count that was switched off for a while is not exact" matches "$(echo "$out" | head -n 1)" '^stop 20[0-9]{6} 1 (49|50)[0-9]{4}$'
check "and the next start switches it on" matches "$(echo "$out" | tail -n 1)" '^stop 20[0-9]{6} 0 1000000$'

papi_steps monitor=8 sleeps=500 &
countwise stat -a --json -o r.json -e instructions stat_work loop 100000000
check "stat -a takes turns with a monitor" within_percent "$(field r.json instructions value)" 200000000 10
wait

check "PAPI_DOM_ALL is all that an ordinary user may count" within_percent \
  "$(value_of "$(as_ordinary_user papi_steps default-domain add=PAPI_TOT_INS start $loop stop 2>&1)" stop)" 20000000 3
out=$(as_ordinary_user papi_steps assign system-wide add=PAPI_TOT_INS add=PAPI_TOT_INS 2>errors)
check "an add that is not permitted fails each time" equals "$(echo "$out" | xargs)" "add failed -15 add failed -15"
check "a preset takes a qualifier" matches "$(papi_steps add=PAPI_TOT_INS:u add=PAPI_TOT_INS:u:status start $loop stop)" '^stop 20[0-9]{6} 0$'
check "a sum shows its operands" matches "$(papi_steps info=PAPI_LST_INS)" '^info 2 DERIVED_ADD [A-Z_]+ [A-Z_]+$'
check "and a plain preset its one" matches "$(papi_steps info=PAPI_TOT_INS)" '^info 1 NOT_DERIVED (PM_INST_CMPL|INST_RETIRED)$'

event_listing names >listed
event_listing describe <listed >described 2>errors
check "hundreds of events are listed" between "$(wc -l <described)" 200 3000
check "and each can be added to an empty set, and started" equals "$(awk -F '\t' '$2 != 0 { print $1, $2 }' described | head)" ""
finish
