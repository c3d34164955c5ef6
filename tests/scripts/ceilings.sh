#!/bin/sh
# targets: native
# Ceilings that are not the machine's never pass for them.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

# One run on one CPU, beside another program, with less memory than it usually takes.
cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
taskset -c "$cpu" sh -c 'while :; do :; done' &
rival=$!
text=$(prlimit --as=400000000 taskset -c "$cpu" countwise ceilings -o busy.json 2>&1)
status=$?
kill $rival
check "the data is sized to fit a limit on memory" matches "$text" '^memory +[0-9.,]+ +[0-9.,]+ +GB/s'
check "a busy machine is noticed" matches "$text" 'Suspect.*flops_dp.*other work kept the machine busy'
check "gives status 3" equals $status 3
check "and is marked in the file" contains "$(cat busy.json)" '"suspect"'
if [ "$(lscpu -p=core | grep -v '^#' | sort -u | wc -l)" -gt 1 ]; then
  check "so are the cores that were left out" contains "$text" "measured on only 1 of the machine's"
else
  skip "the cores that were left out are noticed" "one core"
fi
finish
