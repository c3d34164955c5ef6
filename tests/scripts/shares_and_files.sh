#!/bin/sh
# targets: native
# Every kind of result combines with the others, and whatever is written can be read again.
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
first=$(watch 0)
rows() { countwise report --csv "$@" 2>errors; }

COUNTWISE_OUTPUT=relay.json region_work relay 1 100
check "a region that five threads run in turn has the time of all" between "$(column relay.json thread_seconds 2)" 0.5 60
countwise stat -o relay sh -c 'for _ in 1 2 3 4 5; do region_work nap 1 100; done'
check "and so has one that five processes run" between "$(column relay thread_seconds 2)" 0.5 60
check "which is what the text says" matches "$(countwise report relay)" '^nap +100.0% +(0\.[5-9]|[1-9])'

for rank in 0 1; do
  as_rank $rank 2 countwise stat -I 20 -e "$first" -o job region_work write $((10 + 20 * rank)) 2
  as_rank $rank 2 countwise record -g -e cpu-clock -o job two_callers 50
done
text=$(countwise report job)
check "a job's folder keeps its counts beside its profile" matches "$text" "^$first +160 +exact"
check "and shows the regions" matches "$text" '^write +100.0% +[0-9.]+ +[0-9.]+ +80 +4 '
# How many of them fit on a screen depends on how many functions the samples fell in.
check "with their counts" contains "$(countwise report --all job)" "region write: 4 threads, 80 calls"
check "and the profile" matches "$text" 'two_callers +leaf$'
check "on one page too" matches "$(countwise report --html job)" '"readings":\[\{.*"regions":\{"rows":.*"frames":\{"depths":\[0'
check "with no folder of the regions' own left behind" test ! -e countwise-results
for copy in all.json all; do
  check "a merged job is saved as $copy" countwise report -o $copy job
  check "and reads as the job does" agree "$(countwise report --all $copy)" "$(countwise report --all job)"
  check "and adds nothing to its own ranks" agree "$(rows $copy job)" "$(rows job)"
  check "and compares" matches "$(countwise compare job $copy | xargs)" "$first 160 160 .*Functions of cpu-clock"
done
countwise report -o first.cw --rank 0 job
countwise report -o second.json --rank 1 job
check "parts of a job merge into the whole" agree "$(rows second.json first.cw)" "$(rows job)"
for rank in 0 1; do
  as_rank $rank 2 countwise stat -o node$rank true
  countwise report -o node$rank.cw node$rank
done
check "a node's merge lacks the other's ranks" exits_with 3 countwise report node0.cw
check "until the two are merged" countwise report node0.cw node1.cw
gzip -k all.json
check "a pipe is read" agree "$(zcat all.json.gz | rows /dev/stdin)" "$(rows job)"

check "CSV has a row for each rank" equals "$(rows job | awk -F, -v name="$first" '$1 == name && $8 != "" && $10 == "" { print $8, $2 }' | xargs)" "rank 0 40 rank 1 120"
check "and the elapsed time of the job and of each" equals "$(rows job | grep -c '^elapsed_seconds,[0-9.e-]*,s,exact')" 3
check "a table is cut to a rank" matches "$(countwise report --rank 1 job)" "^$first +120 "
check "which is then not said to lack the others" countwise report --rank 1 job
check "to a thread" contains "$(countwise report --all --thread 1 job)" "region write: 2 threads, 40 calls"
check "to a region" lacks "$(countwise report --region 'wr*' job)" leaf
check "and to a function" equals "$(countwise report --folded --function seldom job | sed 's/.*take_turns;//; s/;.*//; s/ .*//' | uniq)" seldom
check "whose share stays that of the whole" agree "$(rows --function leaf job | grep ,leaf,)" "$(rows --function '*' job | grep ,leaf,)"
countwise report --rank 0 -o rank-0.cw job/*.profile.cw
for copy in cut.cw cut.json; do
  countwise report --function seldom --rank 0 -o $copy rank-0.cw
  check "also when it is saved as $copy" agree "$(rows $copy | grep ,seldom,)" "$(rows rank-0.cw | grep ,seldom,)"
done
check "a cut shows no function of which it has only a part" lacks "$(rows --function seldom job)$(rows cut.cw)" ,main,
check "it is not merged with its whole" exits_with 2 countwise report cut.json rank-0.cw
check "nor compared with it" exits_with 2 countwise compare cut.cw rank-0.cw
for rank in 0 1 2; do as_rank $rank 3 countwise stat -e "$first" -o three stat_work write 5; done
countwise report --rank 0-1 -o two three
check "the ranks that a cut left out are not missing from it" equals "$(column two "$first" 2) $(column two "$first" 4)" "10 exact"
as_rank 1 2 countwise record -e cpu-clock -o mixed hot_spots 50
cp rank-0.cw mixed
check "samples with no stacks are not lost beside those with them" equals "$(rows mixed | awk -F, '{ self += $3 } END { printf "%.2f", self }')" 1.00
check "a name that is not there is refused" exits_with 2 countwise report --region absent job
check "and so is a list that is none" exits_with 2 countwise report --rank 1-x job
check "text and JSON have the same findings" agree "$(countwise report job | grep -c '^Most of cpu-clock falls in leaf')" \
  "$(grep -c '"text": "Most of cpu-clock falls in leaf' all.json)"

countwise stat -o plain -e "$first" stat_work write 7
check "what -o writes by default is read" equals "$(column plain "$first" 2)" 7
countwise record -o plain -e cpu-clock two_callers 20
countwise stat -o plain -e "$first" stat_work write 8
check "it becomes a folder for a second kind, and each replaces only its own" matches "$(countwise report plain | xargs)" "$first 8 exact.* leaf"
countwise stat -o one.json -e "$first" stat_work write 9
check "a JSON file of another kind is moved aside" contains "$(countwise record -o one.json true 2>&1)" "now one.counts.json"
check "whole" equals "$(column one.counts.json "$first" 2)" 9
countwise stat -o one.json -e "$first" stat_work write 10 2>errors
countwise record -o one.json true 2>errors
check "and never over another" equals "$(column one.counts.json "$first" 2) $(column one.counts-2.json "$first" 2)" "9 10"
for _ in 1 2; do
  as_rank 0 1 countwise stat -o 'turns/%r.json' -e "$first" stat_work write 3 2>errors
  as_rank 0 1 countwise record -o 'turns/%r.json' true 2>errors
done
as_rank 0 1 countwise stat -o 'turns/%r.json' -e "$first" stat_work write 4 2>errors
check "what was moved aside gives way to a later result of its kind" equals "$(column turns "$first" 2)" 4
for kind in ceilings doctor; do
  cp "$TEST_SOURCE/released/0.2.0/$kind.json" other.json
  countwise stat -o other.json true 2>errors
  check "a file of the $kind is kept too" cmp other.$kind.json "$TEST_SOURCE/released/0.2.0/$kind.json"
done
countwise stat -o killed -e "$first" stat_work write 6
countwise record -o killed sh -c 'kill -KILL $PPID' 2>errors
check "a killed profile does not hide the counts" matches "$(countwise report killed | xargs)" "$first 6 exact.*The profile: The run was cut off"
COUNTWISE_OUTPUT=killed region_work nap 1 1
check "regions of another command are said to be so" contains "$(countwise report killed)" "The regions: That run was of another command: region_work nap"
check "text is not appended to a saved result" exits_with 2 countwise stat --append -o relay touch ran
mkdir runs
for run in a b; do countwise stat -o runs/$run sleep 0.2; done
countwise stat -o runs/c sh -c 'kill -KILL $PPID' 2>errors
check "a folder's runs need no extension, and a killed one is not in their mean" between "$(column runs elapsed_seconds 2)" 0.2 60
cp "$TEST_SOURCE/released/0.2.0/regions.json" old.json.kept-7
COUNTWISE_OUTPUT=old.json region_work nap 1 1
check "what release 0.2.0 kept stays, and is no part of a later run" contains "$(countwise report old.json)" "Left out 1 file of an earlier job: old.json.kept-7"
as_rank 0 1 countwise stat -o 'named/%r' true
check "a name with %r still gets JSON" contains "$(cat named/0)" '"kind": "counts"'

countwise stat -I 2 -e task-clock,page-faults -o long stat_work loop 1500000000
numbers=$(rows long | awk -F, '$9 != ""' | tail -n +2 | wc -l)
check "a timeline's number takes under 20 bytes" between "$(awk "BEGIN { print $(grep '^\[' long | wc -c) / $numbers }")" 1 20
check "a long timeline is left to --all" matches "$(countwise report long)" "Add --all to see the timeline's [0-9]+ intervals"
check "stat with no -e shows the regions" contains "$(countwise stat region_work write 3 1 2>&1)" "region write: 1 thread, 3 calls"
check "so does stat -k" contains "$(countwise stat -k -e page-faults region_work write 3 1 2>&1)" "region write: 1 thread, 3 calls"
check "and neither leaves a folder behind" test ! -e countwise-results
countwise stat -o handed.json -e "$(watch 0),$(watch 1),$(watch 2),$(watch 3)" region_work outside 1 1000000000
check "totals that the regions took the counters from have the coverage that they saw" between "$(field handed.json "$first" coverage)" 0 0.5

countwise stat --csv -o log.csv -e page-faults true 2>errors
cp log.csv earlier.csv
check "rows with other columns are not appended" exits_with 2 countwise stat -r 2 --csv --append -o log.csv -e page-faults touch ran
check "nor are perf's columns" exits_with 2 countwise stat -x, --append -o log.csv -e page-faults touch ran
check "and neither the file nor the command is touched" sh -c 'cmp log.csv earlier.csv && test ! -e ran'

for rank in 0 1; do as_rank $rank 2 countwise stat -o failed sh -c 'exit $((7 * PMI_RANK))'; done
check "a rank that failed gives status 3" exits_with 3 countwise report failed
check "and is named on the page" contains "$(countwise report --html failed)" "Rank 1: The command ended with the error status 7."
mkdir -m 777 user
as_ordinary_user countwise stat -o user/d.json true
check_unprivileged "report has stat's status for the default events" countwise report user/d.json
text=$(countwise stat -M overview true 2>&1)
check "an overview fits a screen, with or without counters" between "$(printf '%s\n' "$text" | wc -l)" 3 50

# together LAST-FILLS-THE-DISK: three processes in one folder, which end at the same moment.
together() {
  rm -f gate ready && mkfifo gate && touch ready && exec 3<>gate
  for calls in 1 10 100; do
    (trap '' XFSZ && COUNTWISE_EVENTS=$first exec region_work wait $calls $((calls == 100 && $1))) <gate 3>&- >>ready 2>/dev/null &
  done
  eventually sh -c 'test "$(wc -l <ready)" = 3'
  exec 3>&-
  wait
}
for _ in 1 2 3 4 5; do
  together 0
  check "three processes that end together all keep their regions, and no earlier one does" matches "$(countwise report countwise-results)" "^$first +111 "
done
together 1
check "one that could not write its own is named, with the cause" matches "$(countwise report countwise-results)" 'region_work wait 100 1, it could not write its result.*File too large'
check "and gives status 3" exits_with 3 countwise report countwise-results
COUNTWISE_EVENTS=$first region_work write 2 1
check "the next run takes their place" equals "$(ls countwise-results) $(column countwise-results "$first" 2)" "result.json 2"

mkdir names
awk 'BEGIN { for (rank = 0; rank < 3000; ++rank) {
  file = "names/" rank ".json"
  printf "{\"format\": 1, \"rank\": {\"number\": %d, \"size\": 3000}, \"readings\": [], \"regions\": [", rank >file
  for (region = 0; region < 5; ++region)
    printf "%s{\"name\": \"%d of %d\", \"thread\": 0, \"calls\": 1, \"seconds\": 1, \"readings\": [{\"name\": \"a\", \"value\": 1, \"status\": \"exact\"}]}", region ? "," : "", region, rank >file
  print "]}" >file
  close(file) } }'
check "3,000 ranks with regions of their own merge in 120 MB" sh -c 'ulimit -d 120000 && countwise report names | grep "14984 more regions"'
finish
