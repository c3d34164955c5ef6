#!/bin/sh
# targets: native
# Nesting, the switches, stat around regions, and results of any size.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

export COUNTWISE_OUTPUT=r.json COUNTWISE_EVENTS=task-clock
check "scope guards end their regions, even in an exception" region_scopes
text=$(countwise report r.json)
check "and the report nests them" matches "$text" '^  inner +[0-9.]+% +[0-9.]+ +[0-9.]+ +3$'
check "a region that began while they were off is not there" lacks "$text" unseen
rm r.json
COUNTWISE_REGIONS=0 region_scopes
check "a program that starts with them off writes nothing" test ! -e r.json
check "the macros compile to nothing" c++ -DCOUNTWISE_DISABLE -I"$TEST_PREFIX/include" "$TEST_SOURCE/clients/region_scopes.cpp"

region_work latin1 0 0
check "names that differ in a Latin-1 accent stay apart" equals "$(column r.json task-clock 12)" "1 1"
COUNTWISE_OUTPUT=r.csv region_work write 1 1
check "a name that ends in .csv gets CSV" matches "$(cat r.csv)" '^name,value,'
COUNTWISE_OUTPUT=r.html region_work write 1 1
check "and one in .html a page" contains "$(cat r.html)" '"regions":{"rows":[{'
COUNTWISE_EVENTS=task-clock,page-fault region_work write 1 1 2>errors
check "the report of a misspelt request gives the misspelling" contains "$(countwise report r.json)" page-fault

unset COUNTWISE_OUTPUT COUNTWISE_EVENTS
countwise stat --json -o s.json -e "$(watch 0),$(watch 1),$(watch 2),$(watch 3)" region_work write 5 1
check "stat passes its request to the regions, though it needs every counter" equals \
  "$(countwise report --csv s.json 2>errors | awk -F, '$10 == "write" && $1 ~ /^mem/ { print $2, $4 }' | xargs)" "5 exact 10 exact 15 exact 20 exact"
countwise stat -e task-clock --json -o s.json region_work crash 1 0 2>errors
check "regions that were lost make the result incomplete" exits_with 3 countwise report s.json
check "and the program writes no file of its own" test ! -e countwise-results

check "the library that shows results is loaded only for that" lacks "$(LD_DEBUG=files COUNTWISE_OUTPUT=r.json region_work write 1 1 2>&1)" render
check "and then it is" contains "$(LD_DEBUG=files COUNTWISE_OUTPUT=r.txt region_work write 1 1 2>&1)" libcountwise-render.so

check "writing 4,096 regions in 64 threads adds under 50 MB" between "$(COUNTWISE_OUTPUT=many.json region_work many 4096 64)" 0 50000
check "and report reads them all" equals "$(countwise report --all many.json | grep -c '^region .*: 64 threads')" 4096
rm many.json

countwise stat -I 1 --json -o long.json -e task-clock,page-faults sleep 60 &
# shellcheck disable=SC2016 # The inner shell expands it.
eventually sh -c 'test "$(grep -c "^\[" long.json.unfinished)" -gt 200' 2>errors
sleeper=$(cat "/proc/$!/task/$!/children")
kill -KILL $! "${sleeper% }"
wait
check "a killed timeline keeps its intervals" between "$(column long.json page-faults 9 | wc -w)" 200 100000
finish
