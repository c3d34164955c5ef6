#!/bin/sh
# targets: native
# shellcheck disable=SC2016 # The commands that are sampled expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_record.sh
. "$TEST_SOURCE/scripts/lib_record.sh"

# refuses PART ARGUMENT...: with status 2, before the command runs.
refuses() {
  message=$(shift && countwise record "$@" touch ran 2>&1)
  equals "status $?" "status 2" && contains "$message" "$1" && [ ! -e ran ]
}

check "standard output is the command's" equals "$(countwise record echo hello 2>/dev/null)" hello
check "and so is the exit status" exits_with 7 countwise record sh -c 'exit 7'
check "a missing command gives 127" exits_with 127 countwise record no-such-command
check "no command gives 2" exits_with 2 countwise record
out=$(countwise record -e cpu-clock sh -c 'hot_spots 50; kill -SEGV $$' 2>&1)
check "a crash keeps the profile" matches "$out" 'hot_spots +heavy'
check "and is named" contains "$out" "signal 11"
check "--timeout ends a command" contains "$(countwise record --timeout 0.3 hot_spots 9999999 2>&1)" "--timeout ended it"
check "a child that stays behind is not waited for" contains \
  "$(countwise record sh -c 'mkfifo gate; cat gate >/dev/null 2>&1 &' 2>&1)" " sample"
echo >gate
if ! has_hardware_counters; then
  check "with no counters it samples cpu-clock and says so" contains "$(countwise record true 2>&1)" \
    "cpu-clock was sampled in place of cycles"
  check "which will do for cycles" exits_with 0 countwise record -e cycles:100000,PAPI_TOT_CYC true
  check "but not for another event" exits_with 3 countwise record -o p.json -e cache-misses true
  check "which is not measured" equals "$(field p.json cache-misses samples) $(field p.json cache-misses status)" \
    "null not-measured"
fi

check "a period of 0" refuses "out of range" -e cpu-clock:0
check "a huge period" refuses "out of range" -e cpu-clock:99999999999999999999
check "a period that the kernel would change" refuses "at least 10000" -e cpu-clock:50
check "two periods" refuses "two periods" -e cpu-clock:100000,cpu-clock:200000
check "a misspelt event" refuses "cpu-clock" -e cpu-clok:100000
check "an event with no counter" refuses "cannot be sampled" -e duration_time
check "a frequency of 0" refuses "from 1 to" -F 0
check "a CPU that is not there" refuses "may not run on CPU 9999" -C 9999
check "a debug folder that is not there" refuses "no folder" --debug-dir nowhere
check "a file that cannot be written" refuses "Cannot write" -o nowhere/p.json

writes=$(watch 0)
countwise record -o p.json -e "$writes" stat_work write 1000
check "every write to a watched address is a sample" equals "$(field p.json "$writes" samples)" 1000
cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
countwise record -o p.json -C "$cpu" -e " $writes : 10 " stat_work write 1000
check "or every tenth" equals "$(field p.json "$writes" samples) $(field p.json "$writes" status)" "100 exact"

# The recorder is stopped while the command overfills its buffer.
countwise record -o p.json --buffer 4 -e "$writes" sh -c 'kill -STOP $PPID; stat_work write 5000; kill -CONT $PPID'
check "lost samples make a profile an estimate" equals "$(field p.json "$writes" status)" estimated
check "and every one is counted" equals $(($(field p.json "$writes" samples) + $(field p.json "$writes" lost))) 5000
check "the text says so" matches "$(countwise report p.json)" 'a full buffer lost [0-9]+ of its samples'

as_rank 0 2 countwise record -e cpu-clock -o job hot_spots 100
as_rank 1 2 countwise record -e cpu-clock -o job hot_spots 400
for rank in 0 1; do countwise report --csv --rank $rank -o $rank.csv job; done
countwise report --csv --annotate -o job.csv job 2>/dev/null
check "ranks merge" has_lines job.csv cpu-clock
check "the longer one has more samples" between "$(samples_in 0.csv cpu-clock)" 1 "$(samples_in 1.csv cpu-clock)"
check "into their sum" equals "$(samples_in job.csv cpu-clock)" \
  $(($(samples_in 0.csv cpu-clock) + $(samples_in 1.csv cpu-clock)))
check "with the busiest rank of each function" matches "$(countwise report job)" ' 1 +hot_spots +heavy$'
check "a saved profile is shown again as it was" agree "$(countwise report --json p.json)" "$(cat p.json)"
check "and as a page" contains "$(countwise report --html job)" '{"name":"heavy",'
check "--top cuts the list" contains "$(countwise report --top 1 job)" "more: see --top"
as_rank 0 2 countwise record -o job sh -c 'kill -KILL $PPID' 2>/dev/null
as_rank 1 2 countwise record -e cpu-clock -o job hot_spots 100
check "a rank that was killed is named" contains "$(countwise report job)" "Rank 0: cut off"
check "and gives status 3" exits_with 3 countwise report job
echo '{"format": 1, "ki' >job/other-node.profile.cw
check "a broken file does not hide the others" matches "$(countwise report job)" 'hot_spots +heavy'
finish
