#!/bin/sh
# targets: native
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
first=$(watch 0)

check "standard output is the command's" equals "$(countwise stat -- echo hello 2>errors)" hello
check "the default events have values" matches "$(cat errors)" '^task-clock +[0-9,.]+ +ms +exact'
check "there is no colour in a file" lacks "$(cat errors)" "$(printf '\033')"
check "but there is on a terminal" contains "$(NO_COLOR='' TERM=xterm script -qec 'countwise stat true' /dev/null)" "$(printf '\033')"
if has_hardware_counters; then
  check "the defaults include instructions" matches "$(cat errors)" '^instructions +[0-9]'
else
  check "the defaults say that they are software events" contains "$(cat errors)" "Only software events"
  check "an event with no PMU gives status 3" exits_with 3 countwise stat --json -o r.json -e cycles,page-faults true
  check "it is null" equals "$(field r.json cycles value) $(field r.json cycles status)" "null not-measured"
  check "the rest go on" between "$(field r.json page-faults value)" 10 10000
  check "a failing command keeps its status all the same" exits_with 7 countwise stat -e cycles sh -c 'exit 7'
fi

countwise stat --json -o r.json -e "$first" -- sh -c 'stat_work write 10; stat_work write 5'
check "children are counted exactly" equals "$(field r.json "$first" value) $(field r.json "$first" status)" "15 exact"
check "report shows the file as stat wrote it" agree "$(countwise report --json r.json)" "$(cat r.json)"
check "CSV has the value" contains "$(countwise report --csv r.json)" "$first,15,,exact,1,"

echo old >log
{ countwise stat -e "$first" -o /dev/stdout echo during && echo after; } >>log
check "-o /dev/stdout adds to a log" equals "$(grep -oE "^(old|during|$first|after)" log | xargs)" "old during $first after"
chmod 600 r.json
countwise stat -o r.json -e "$first" true
check "the extension chooses the form" equals "$(field r.json "$first" value)" 0
check "a replaced file keeps its permissions" equals "$(stat -c %a r.json)" 600

check "a missing command gives 127" exits_with 127 countwise stat --json -o none.json ./absent
check "and no result" exits_with 1 test -e none.json
check "a command that is not executable gives 126" exits_with 126 countwise stat ./r.json
check "an unknown event gives 2" exits_with 2 countwise stat -e no-such-event touch ran
check "a file that cannot be written gives 2" exits_with 2 countwise stat -o absent/r.json touch ran
for options in '--per core' '--per row' '-I 0' '--timeout soon' '-p 1,x' '-C 60000' '--spread' '--passes -a'; do
  # shellcheck disable=SC2086 # Several words.
  check "$options gives 2" exits_with 2 countwise stat $options touch ran
done
check "and none of these runs the command" exits_with 1 test -e ran
check "a full disk is an error" exits_with 2 countwise stat -o /dev/full true
cp r.json earlier.json
check "so is a file with no room" contains "$(ulimit -f 0 && countwise report --html -o r.json earlier.json 2>&1)" "Cannot write"
check "a disk that fills during the run still gives the counts" matches \
  "$(countwise stat --json -o r.json -e "$first" sh -c 'stat_work write 6; prlimit --pid $PPID --fsize=0' 2>&1)" "^$first +6 "
check "report will not replace its own input" exits_with 2 countwise report --html -o r.json ./r.json
check "and none of these harms the earlier result" cmp r.json earlier.json
check "or leaves a draft" equals "$(echo r.json*)" r.json
countwise stat -I 10 sh -c 'until [ -e closed ]; do sleep 0.05; done; sleep 0.1; touch survived' 2>&1 | (exec <&- && touch closed)
check "a closed pipe does not end the command" test -e survived

check "a crash keeps its status" exits_with 139 countwise stat --json -o r.json -e "$first" sh -c 'stat_work write 3; kill -SEGV $$'
check "and still gives results" equals "$(field r.json "$first" value)" 3
countwise stat --json -o r.json -e "$first" sh -c 'stat_work write 4; kill -INT $PPID; exec sleep 100'
check "so does an interruption" equals "$(field r.json "$first" value)" 4
check "which the result says" contains "$(countwise report r.json)" "cut off"
(eventually test -e begun && printf '\003') |
  script -qec "exec env --default-signal=INT countwise stat -e $first sh -c 'stat_work write 8; touch begun; exec sleep 100'" /dev/null >screen
check "and Ctrl-C on a terminal" matches "$(cat screen)" "$first +8 "
check "--timeout ends the command" exits_with 143 countwise stat --timeout 0.1 sleep 100
countwise stat --timeout 1 sh -c 'sleep 100 & echo $! >child; wait' 2>errors
check "and its children" eventually sh -c 'test -s child && ! grep -qs "^State:.[^Z]" "/proc/$(cat child)/status"'
check "a clock for one mode gets a note" contains "$(countwise stat -e task-clock:u true 2>&1)" "covers both modes"
check "the command's signals are as they were" equals \
  "$(countwise stat grep -E '^Sig(Blk|Ign)' /proc/self/status 2>errors)" "$(grep -E '^Sig(Blk|Ign)' /proc/self/status)"

countwise stat --csv -o r.csv -I 20 -e "$first" sh -c 'stat_work write 10; sleep 0.2; stat_work write 20'
check "the intervals add up to the total" equals "$(awk -F, 'NR > 1 && $9 != "" { sum += $2 } END { print sum }' r.csv)" 30
check "and there are several" between "$(wc -l <r.csv)" 4 10000

mkfifo go
stat_work threads 10 <>go >ready &
worker=$!
eventually grep -q ready ready
countwise stat --json -o r.json --per-thread -e "$first" -p $worker -- sh -c "echo >go; while grep -qs '^State:.[^Z]' /proc/$worker/status; do sleep 0.1; done"
check "-p counts every thread" equals "$(field r.json "$first" value)" 30
check "and each apart" equals "$(countwise report --csv r.json | awk -F, '$8 ~ /^thread/ { print $2 }' | xargs)" "0 10 10 10"
wait
check "a process that is gone gives 2" exits_with 2 countwise stat -p $worker

if [ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 0 ]; then
  countwise stat --csv -o r.csv -a --per cpu -e cpu-clock,duration_time --timeout 0.2
  check "-a gives each CPU" equals "$(grep -c '^cpu-clock.*,cpu [0-9]' r.csv)" "$(getconf _NPROCESSORS_ONLN)"
  check "their counts add up" equals "$(awk -F, '$1 == "cpu-clock" { sum += $8 == "" ? -$2 : $2; some = some || $2 } END { print sum, some }' r.csv)" "0 1"
  check "but wall-clock time does not" matches \
    "$(awk -F, '$1 == "duration_time" { print $2 }' r.csv | sort -nr | head -n 2 | uniq -c)" '^ *2 [1-9]'
  for per in core package kind; do
    check "-C gives each $per" matches "$(countwise stat --csv -C 0 --per $per -e cpu-clock --timeout 0.01 2>&1)" "^cpu-clock,[1-9].*,$per "
  done
else
  skip "-a gives each CPU" "no permission to count whole CPUs"
fi

check "eight breakpoints do not fit in one run" contains "$(countwise stat -e "$eight_watches" true 2>&1)" --passes
echo 10 >input
countwise stat --json -o r.json --passes -e "$eight_watches" sh -c 'echo >>runs; stat_work write "$(cat)"' <input
check "--passes runs the command twice" equals "$(wc -l <runs)" 2
check "each count is right" equals "$(eight r.json value)" "10 20 30 40 50 60 70 80"
check "and exact" equals "$(eight r.json status | tr ' ' '\n' | uniq)" exact
check "with no warning" lacks "$(cat r.json)" differ
check "each pass gets what a pipe gave the first" equals "$(echo 1 | countwise stat --passes -e "$eight_watches" cat 2>errors | xargs)" "1 1"
check "passes that differ in work give one" contains \
  "$(countwise stat --passes -e "$eight_watches" sh -c 'test -e again && stat_work loop 1000000000; touch again' 2>&1)" "differ in work"
check "a terminal gets a progress bar" contains \
  "$(script -qec "countwise stat --passes -e $eight_watches true" /dev/null)" "pass 2 of 2"
finish
