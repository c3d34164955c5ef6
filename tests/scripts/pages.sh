#!/bin/sh
# targets: native
# The roofline and the page of a job on the fake kernel.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

# shellcheck source=tests/scripts/lib_browser.sh
. "$TEST_SOURCE/scripts/lib_browser.sh"
ceilings=$TEST_SOURCE/fakes/power10-ceilings.json

for rank in 0 1 2 3 4 5 6 7; do
  as_rank $rank 8 env COUNTWISE_OUTPUT=job/ COUNTWISE_METRICS=overview,cpi_stack fake_job before
done
text=$(countwise report --ceilings "$ceilings" job)
check "a job's CPI stack and regions fit a screen" between "$(countwise report job | wc -l)" 20 55
check "a triad is under the memory roof" matches "$text" '^sweep +[0-9.]+ +0\.083 +8 +[0-9.]+ +2[0-9]\.[0-9]% +memory'
check "a matrix product is under the compute roof" matches "$text" '^project +19[12]\.[0-9] +[0-9.]+ +8 +384\.0 +50\.0% +compute'
check "the verdict names the event to sample" contains "$text" "record -g -e PM_EXEC_STALL_DMISS_L3MISS -- ./relax"
check "a file that is no ceilings is refused" exits_with 2 countwise report --ceilings job/rank-0.json job
countwise ceilings -o here.json >ceilings.txt
check "this machine's ceilings are measured" matches "$(cat ceilings.txt)" '^memory +[0-9.,]+ +[0-9.,]+ +GB/s'
check "and are seen to be another machine's" contains "$(countwise report --ceilings here.json job)" "The ceilings are those of"

# What a reader does with it is for the suite "browsers".
countwise report --ceilings "$ceilings" -o job.html job
page=$(browse job.html --dump-dom | sed -n '/^<div id="page">/p')
check "the page draws itself in a browser" matches "$page" '>CPI stack<.*<h1>./relax</h1>.*<canvas'
check "with the findings" contains "$page" "sweep is out of balance"

# shellcheck disable=SC2016 # These are to stay as they are.
set -- printf '[%s]' "it's" '' 'a  b' '$HOME' '`id`' '(a)' '#' '~' 'a\b' '{a,b}' "$(printf "1\n'2\t3")"
countwise stat -e task-clock -o quoted.json -- "$@" >words
check "a result's command can be pasted" agree \
  "$(bash -c "$(countwise report quoted.json | sed -n 's/^\(printf .*\): [0-9.]* s .*/\1/p')")" "$(cat words)"
finish
