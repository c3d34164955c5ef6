#!/bin/sh
# targets: native
# With countwise in front, a command and its parent see what they would see without it.
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
first=$(watch 0)

# signalled TARGET NUMBER SUBCOMMAND: how often the program gets a signal that is sent to countwise, or with "-" to its group.
signalled() {
  rm -f ready
  setsid env --default-signal countwise "$3" -o signalled.cw count_signals "$2" ready 2>errors &
  eventually test -e ready
  env kill -s "$2" -- "$1$!"
  wait
}
for number in 15 10 14 24 35; do
  check "signal $number to the process group arrives once" equals "$(signalled - $number stat)" 1
  check "and so it does when only countwise is sent it" equals "$(signalled '' $number stat)" 1
done
check "record is the same" equals "$(signalled - 15 record) $(signalled '' 2 record)" "1 1"
signalled - 24 stat >output
check "a run that got SIGXCPU is cut off, though it ended well" exits_with 3 countwise report signalled.cw

# ending COMMAND...: as its parent sees it, which a shell's status cannot tell.
ending() { perl -e 'system @ARGV; print $? & 127 ? "signal " . ($? & 127) : "status " . ($? >> 8)' -- "$@" 2>errors; }
for subcommand in stat record profile; do
  check "$subcommand dies as its command did" equals "$(ending countwise $subcommand -o $subcommand.cw sh -c 'kill -SEGV $$')" "signal 11"
  check "after writing its result" contains "$(countwise report $subcommand.cw)" "killed by signal 11"
done
check "but not for a status that only looks like a signal's" equals "$(ending countwise stat sh -c 'exit 139')" "status 139"
rm -f ready
setsid env --default-signal bash -c 'for _ in 1 2; do countwise stat sh -c "echo >>ready; exec sleep 5"; done' 2>errors &
eventually test -s ready
env kill -s INT -- -$!
wait
check "Ctrl-C ends a shell's loop" equals "$(wc -l <ready)" 1

is_gone() { test -s "$1" && ! grep -qs '^State:.[^Z]' "/proc/$(cat "$1")/status"; }
countwise stat -o after.json -e "$first" stat_work write 5
cp after.json before.json
countwise stat -o after.json -e "$first" sh -c 'echo $$ >killed; kill -KILL $PPID; exec sleep 100' 2>errors
check "SIGKILL reaches the command" eventually is_gone killed
check "and the earlier result does not pass for that run's" exits_with 3 countwise compare --only "$first" --fail-above 5 before.json after.json
countwise stat --timeout 1 sh -c '(setsid sleep 100 & echo $! >orphan); sh -c "trap \"\" TERM; echo \$\$ >deaf; exec sleep 100" & wait' 2>errors
check "--timeout ends a descendant that has left its parent" is_gone orphan
check "and one that ignores SIGTERM" is_gone deaf
check "limits and descriptors are the command's own" agree \
  "$(countwise stat -o limits sh -c 'cat /proc/$$/limits; ls /proc/$$/fd')" "$(sh -c 'cat /proc/$$/limits; ls /proc/$$/fd')"

check "each run of -r gets what a pipe gave the first" equals "$(seq 20000 | countwise stat -r 3 cksum 2>errors | uniq -c | xargs)" "3 $(seq 20000 | cksum)"
check "and what no run reads stays in it" equals "$(printf 'a\nb\n' | { countwise stat -r 2 sh -c 'read -r line; echo $line' 2>errors && cat; } | xargs)" "a a b"
check "an endless input is no trouble" equals "$(yes | countwise stat -r 2 head -n 1 2>errors | xargs)" "y y"

# shellcheck disable=SC2089 # It is a script.
second_fails='echo >>runs; test "$(wc -l <runs)" != 2 || exit 4; stat_work write 50'
check "a run of -r that fails gives its status" exits_with 4 countwise stat -r 3 -o three.json -e "$first" sh -c "$second_fails"
check "it is left out of the mean" equals "$(field three.json "$first" value) $(column three.json "$first" 2)" "50 50"
check "and named" contains "$(countwise report three.json)" "Run 1: left out of the mean"
rm runs
check "by -x too" matches "$(countwise stat -x, -r 3 -e "$first" sh -c "$second_fails" 2>&1 | xargs)" "^50,.*# Run 1 ended with the error status 4"

# in_a_job COMMAND...: what a rank prints, and its status.
in_a_job() { as_rank 1 2 "$@" sh -c 'echo ran; exit 5' 2>errors | xargs; as_rank 1 2 "$@" true 2>errors; echo $?; }
for trouble in 'stat -o /proc/no/job' 'stat -o /dev/full' 'stat -e cycles,page-faults:k,L1-icache-prefetches' 'record -C 9999' 'profile -o /proc/no/job' 'stat -e no-such-event -o job'; do
  # shellcheck disable=SC2086 # Several words.
  check "a rank runs its program and has its status, with $trouble" equals "$(in_a_job countwise $trouble | xargs)" "ran 0"
done
check "report says why it has no values" matches "$(countwise report job)" "Rank 1: cut off: it ran unmeasured.*no-such-event"
check "and gives no time for it" contains "$(countwise report job | head -n 1)" "time not measured"
check "nor does a lack of descriptors stop it" equals "$(in_a_job prlimit --nofile=6 countwise stat | xargs)" "ran 0"

check "record shows a program's regions" contains "$(countwise record region_work write 3 1 2>&1)" "region write: 1 thread, 3 calls"
countwise record -o regions.json region_work write 3 1
check "and saves them" contains "$(countwise report regions.json)" "region write: 1 thread, 3 calls"
check "with no folder of their own" test ! -e countwise-results
lose_regions='region_work nap 1 100000 & until ls "$COUNTWISE_STAT" | grep -q unfinished; do sleep 0.05; done; sleep 0.2; kill -KILL $!'
check "regions that were lost give status 3" exits_with 3 countwise stat -o lost sh -c "$lose_regions"
check "as in report" exits_with 3 countwise report lost

countwise record -e cpu-clock -o private hot_spots 100 secret-argument
countwise report --redact -o public private
check "a result holds the command and lines of source" matches "$(xargs -0 <private | tr -d '\n')" 'secret-argument.*"kind":"line","name"'
check "--redact leaves both out" exits_with 1 grep -E 'secret-argument|"kind":"line","name"' public
check "and keeps the samples" agree "$(countwise report --csv public 2>errors)" "$(countwise report --csv private 2>errors)"
finish
