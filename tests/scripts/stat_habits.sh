#!/bin/sh
# targets: native
# perf's options and event forms, repeats and comparisons.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

first=$(watch 0)
columns() { countwise stat -x, "$@" 2>&1; }

check "-x has perf's columns" matches "$(columns -e "$first" stat_work write 7)" "^7,,$first,[0-9]+,100.00,,\$"
check "with -r, the spread follows the name" matches "$(columns -r 2 -e "$first" stat_work write 7)" "^7,,$first,0.00%,[0-9]+,100.00,,\$"
check "with -I, the time comes first" matches "$(columns -I 20 -e page-faults sleep 0.05)" '^ +[0-9]+\.[0-9]{9},[0-9]+,,page-faults,'
check "-d adds the cache events" contains "$(columns -d -e page-faults true)" L1-dcache-load-misses
check "name= labels a row" matches "$(columns -e software/config=2,name=my_faults/,page-faults/name=x/ true | cut -d, -f3 | xargs)" '^my_faults x$'
check "user_time is the command's" between "$(columns -e user_time,system_time stat_work loop 300000000 | sed -n '1s/,.*//p')" 10000000 60000000000
check "the default output has the times" matches "$(countwise stat true 2>&1)" 'user, [0-9.]+ system'
check "-D leaves out the start" matches "$(columns -D 1500 -e page-faults sleep 3)" '^[0-9],,page-faults'
for _ in 1 2; do countwise stat -x, --append -o log.csv -e page-faults true; done
check "--append keeps the earlier lines" equals "$(grep -c page-faults log.csv)" 2

mkfifo control ack
faults=$(columns -D -1 --control fifo:control,ack -e "$first" sh -c \
  'stat_work write 100; echo enable >control; read -r _ <ack; stat_work write 20; echo disable >control; read -r _ <ack; stat_work write 3')
check "--control counts only while enabled" matches "$faults" '^20,'
text=$(columns -I 50 --control fifo:control,ack -e page-faults sh -c 'echo disable >control; read -r _ <ack; sleep 0.3')
check "an interval in which it was off is not counted" contains "$text" '<not counted>'
for _ in 1 2; do countwise stat --append -o rows.csv -e task-clock true 2>errors; done
check "appended CSV has one heading, and no unit for a raw count" matches "$(cut -d, -f1,3,14 rows.csv | xargs)" \
  '^name,unit,scaled_unit( task-clock,,ms elapsed_seconds,s,( [a-z_]+_bytes,B,){3} context_switches,,){2}$'

sleep 5 &
check "a command that only sets the duration gives no CPU time" lacks "$(countwise stat -p $! -e page-faults sleep 0.05 2>&1)" " user"
check "-t counts a running thread" matches "$(columns -t $! --timeout 0.05 -e page-faults)" '^[0-9]+,,page-faults'
kill $!
if [ "$(id -u)" = 0 ]; then
  check "--per-node names the node and its CPUs" matches "$(columns -a --per-node -e cpu-clock true)" '^N0,[0-9]+,[0-9.]+,msec,cpu-clock'
else
  skip "--per-node names the node and its CPUs" "not root"
fi
check "-G names a cgroup that is not there" contains "$(columns -G no-such-group -e page-faults true)" no-such-group

countwise stat -r 5 -o before.json -e "$first" stat_work write 1000
countwise stat -r 5 -o after.json -e "$first" stat_work write 1200
check "repeats lead with their mean" matches "$(countwise report before.json)" "^$first +1,000 "
check "two files are not added up, and compare is suggested" matches "$(countwise report before.json after.json | xargs)" "$first 1,100 .*countwise compare"
check "a change is given with its verdict" matches "$(countwise compare before.json after.json)" "^$first +1,000 +1,200 +\+20.0% .*worse"
gate() { countwise compare --only "$first" --fail-above "$@"; }
check "a change for the worse fails" exits_with 1 gate 10 before.json after.json
check "but not under the limit" gate 25 before.json after.json
check "nor one for the better" gate 10 after.json before.json
countwise stat -o other.json -e page-faults true
check "a value that a side lacks is status 3" exits_with 3 gate 10 before.json other.json
countwise stat -r 2 -o failed.json -e "$first" false
check "so is a program that failed, however little it counted" exits_with 3 gate 10 before.json failed.json
check "a result of 0.1.0 can be compared" countwise compare "$TEST_SOURCE/unit/dataset/samples/counts-1.json" before.json
finish
