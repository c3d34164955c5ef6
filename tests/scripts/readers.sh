#!/bin/sh
# targets: readers
# Each export, as pandas, Go's pprof and the trace engine of Chrome's DevTools read it.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
export MPLCONFIGDIR="$PWD" GOCACHE="$PWD/go"

# in_pandas JOB EXPRESSION: of the table `t`. Debian's Python is the one that has Debian's pandas.
in_pandas() {
  countwise report --export table "$1" 2>errors |
    /usr/bin/python3 -c 'import sys, pandas; t = pandas.read_csv(sys.stdin); print(*eval(sys.argv[1]))' "$2"
}
# in_devtools JOB NAME
in_devtools() {
  countwise report --export perfetto -o trace.json "$1" 2>errors
  node "$TEST_SOURCE/readers/read_trace.mjs" "$TEST_NODE_MODULES" trace.json "$2"
}
in_pprof() { go tool pprof "$@" 2>&1; }
# flat_samples FUNCTION OPTION...
flat_samples() { (name=$1 && shift && in_pprof -top -sample_index=samples "$@" | awk -v name="$name" '$6 == name { print $1 }'); }

writes=$(watch 0)
launch 2 countwise stat -I 50 -e "$writes,task-clock" -o job -- sh -c 'stat_work write 700; sleep 0.2; stat_work write 300'
# The kernel has no such event.
unknown=software/config=99/
as_rank 0 2 countwise stat -I 50 -e "$writes,$unknown" -o lacking -- sleep 0.12 2>errors

check "the table has its columns" equals "$(in_pandas job 't.columns[:11]')" "run host rank thread path time name value unit status coverage"
check "a rank's total is its count" equals "$(in_pandas job "t[(t.kind == 'run') & (t.name == '$writes')].set_index('rank').value.items()")" "(0, 1000.0) (1, 1000.0)"
check "and the sum of its intervals" equals "$(in_pandas job "t[(t.kind == 'interval') & (t.name == '$writes')].groupby('rank').value.sum()")" "1000.0 1000.0"
check "what was not measured is NaN" equals "$(in_pandas lacking "[t[t.name == '$unknown'].value.count(), *t[t.name == '$unknown'].status.unique()]")" "0 not-measured"
check "so is the time of a rank that is missing" equals "$(in_pandas lacking "t[t['rank'] == 1].value")" nan
check "which is status 3" exits_with 3 countwise report --export table lacking
OMP_NUM_THREADS=1 countwise stat -r 2 -e task-clock -o regions -- serial_part 1 1
check "repeats are runs, and regions are paths" equals "$(in_pandas regions "(t[(t.path == 'solve') & (t.name == 'calls')].run)")" "0 1"
check "the example draws a picture" /usr/bin/python3 "$TEST_SOURCE/../examples/plot_ranks.py" job task-clock ranks.png
check "which is a PNG" contains "$(head -c 4 ranks.png | tail -c 3)" PNG

tracks=$(in_devtools job "$writes")
for rank in 0 1; do
  check "the trace has rank $rank's intervals, by host" matches "$tracks" "^$(uname -n) rank $rank,intervals,([4-9]|[0-9]{2,}),[0-9]+,[0-9]+,1000\$"
done
check "what was not measured is in no slice" matches "$(in_devtools lacking "$unknown")" ',intervals,[1-9][0-9]*,0,0,0$'
check "and has no counter" lacks "$(grep '"ph":"C"' trace.json)" "$unknown"

launch 2 countwise record -g -e cpu-clock -o stacks -- two_callers 200
countwise report --export pprof -o stacks.pb stacks 2>errors
for rank in 0 1; do
  check "pprof has rank $rank's samples" agree "$(flat_samples leaf -tagfocus rank=$rank stacks.pb)" \
    "$(countwise report --folded --rank $rank stacks | awk '/;leaf [0-9]+$/ { all += $NF } END { print all }')"
done
check "with their stacks" matches "$(in_pprof -traces stacks.pb | xargs)" 'leaf often take_turns main'
check "and their lines" matches "$(in_pprof -top -lines stacks.pb)" ' leaf .*two_callers.c:[0-9]+$'
check "pandas has the same samples" agree "$(in_pandas stacks "[int(t[(t.kind == 'call') & t.path.str.endswith(';leaf') & (t.name == 'cpu-clock:samples')].value.sum())]")" "$(flat_samples leaf stacks.pb)"
countwise record -e cpu-clock -o lines -- hot_spots 100
countwise report --export pprof lines >lines.pb 2>errors
check "with no stacks, pprof still lists the source" contains "$(in_pprof -list heavy lines.pb)" "the heavy line"
launch 2 countwise profile -o profiled -- hot_spots 100
check "a profile's time is in the trace" matches "$(in_devtools profiled 'compute_seconds (s)')" ' rank 1,time after start-up,[1-9][0-9]*,[0-9]+,[1-9][0-9]*,[0-9]'
check "and in the table" equals "$(in_pandas profiled "t[(t.kind == 'time') & (t.name == 'compute_seconds') & (t.value > 0)]['rank'].unique()")" "0 1"
check "counts alone are refused for pprof" exits_with 2 countwise report --export pprof -o none.pb job
check "and leave no file" test ! -e none.pb
finish
