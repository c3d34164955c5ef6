#!/bin/sh
# targets: native
# Less usual forms of events, definitions and timelines.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

columns() { countwise stat -x ';' "$@" 2>&1; }
names() { columns "$@" true | cut -d ';' -f 3 | tr '\n' ' '; }

for label in a,b a/b a:b 'a{b}'; do
  check "the label $label, in quotes" equals "$(names -e "software/config=2,name='$label'/,page-faults")" "$label page-faults "
done
check "--event" equals "$(names --event=task-clock --event page-faults)" "task-clock page-faults "
for events in '{task-clock,page-faults}:D' '{task-clock,page-faults}:P' task-clock:P,page-faults:uPD; do
  check "$events" matches "$(columns -e "$events" true)" '^[1-9][0-9]*;;page-faults'
done

columns -I 50 -e user_time,system_time sh -c 'stat_work loop 600000000; times >times' >rows
check "a timeline has rows for user_time" between "$(grep -c '^ *[0-9.]*;[1-9][0-9]*;ns;user_time' rows)" 2 10000
check "which add up to the command's" within_percent "$(awk -F ';' '$4 == "user_time" { all += $2 } END { print all / 1e9 }' rows)" \
  "$(awk -F '[ms ]' '{ all += 60 * $1 + $2 } END { print all }' times)" 20

echo earlier >old.csv
countwise stat -x, -I 100 -o old.csv -- no-such-command 2>/dev/null
check "a command that cannot start leaves the timeline's file alone" equals "$(cat old.csv)" earlier
countwise stat -x, -I 20 -e page-faults -o old.csv -- sleep 0.1
check "one that starts replaces it" lacks "$(cat old.csv)" earlier
check "with all its intervals" between "$(grep -c page-faults old.csv)" 2 1000

scaled() {
  echo "[{\"MetricName\": \"size\", \"MetricExpr\": \"faults\", \"ScaleUnit\": \"$1\"}]" >metrics.json
  columns --metric-file metrics.json -M size true
}
for unit in 0,001kB 1,5kB "1'000B" '1 000B' 1.000.000B 0kB; do
  check "the ScaleUnit $unit is refused" contains "$(scaled "$unit")" "its ScaleUnit, \"$unit\""
done
check "and one with a decimal point is taken" matches "$(scaled 0.001kB)" 'kB'

if grep -qE '^(cpu MHz|clock)' /proc/cpuinfo; then
  echo 'EVENT,FAULT_RATE,DERIVED_PS,task-clock,page-faults' >events.csv
  export PAPI_USER_EVENTS_FILE=events.csv
  check "a user's event with DERIVED_PS is counted" matches "$(countwise stat -e FAULT_RATE true 2>&1)" '^FAULT_RATE +[1-9]'
  check "and listed as countable" matches "$(countwise list --json FAULT_RATE)" '"countable": *true'
else
  skip "a user's event with DERIVED_PS" "the system gives no clock rate"
fi
finish
