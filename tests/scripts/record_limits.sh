#!/bin/sh
# targets: native
# What record does with little locked memory, with time in the kernel, and with perf's options.
# shellcheck disable=SC2016 # The commands that are sampled expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_record.sh
. "$TEST_SOURCE/scripts/lib_record.sh"

cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)

# crowd FOLDER LOCKED-KB RANKS-THAT-EACH-KNOWS-OF OPTION...: 16 ranks, none of which ends before all have begun.
cat >crowd <<'END'
folder=$1 local_size=$3
ulimit -l "$2"
shift 3
mkdir "$folder"
for rank in $(seq 0 15); do
  OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=16 OMPI_COMM_WORLD_LOCAL_SIZE=$local_size \
    countwise record -e cpu-clock -o "$folder/%r.json" "$@" sh -c 'touch "$0.began"; hot_spots 10
      for _ in $(seq 100); do [ "$(ls "${0%/*}"/*.began | wc -l)" = 16 ] || sleep 0.1; done' "$folder/$rank" &
done
wait
END
all_run() { as_ordinary_user sh crowd "$@" && equals "$(find "$1" -name '*.began' | wc -l)" 16; }
all_sample() { all_run "$@" && equals "$(grep -l '"heavy"' "$1"/*.json | wc -l)" 16; }
check_unprivileged "16 ranks with 64 kB of locked memory each all have samples" all_sample flat 64 16
check_unprivileged "and stacks" all_sample stacks 64 16 -g
check_unprivileged "ranks that find the allowance taken still run their programs" all_run greedy 0 1 -g
check_unprivileged "and say why they have no samples" contains "$(cat greedy/*.json 2>&1)" "Linux gives no buffer"

if [ "$(nproc)" -gt 1 ]; then
  other=$(awk '/^Cpus_allowed_list/ { sub(/.*[-,]/, "", $2); print $2 }' /proc/self/status)
  rings() { taskset -c "$cpu" env "$@" countwise record -g -e cpu-clock -o p.%r.json sh -c 'grep -c perf_event /proc/$PPID/maps'; }
  check "a rank of a full node has buffers only for its own CPU" equals \
    "$(rings OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4096 OMPI_COMM_WORLD_LOCAL_SIZE=4096)" 2
  out=$(OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4096 OMPI_COMM_WORLD_LOCAL_SIZE=4096 taskset -c "$cpu" \
    countwise record -e cpu-clock taskset -c "$other" hot_spots 50 2>&1)
  check "and says so if its program leaves" contains "$out" "only the CPUs to which the program was bound"
  taskset -c "$cpu" countwise record --csv -o p.csv -e cpu-clock taskset -c "$other" hot_spots 400 2>/dev/null
  check "where there is room, a program is followed to any CPU" has_shares p.csv cpu-clock
else
  skip "a rank has buffers only for its own CPU" "one CPU"
fi

share=$(countwise record --csv -o p.csv -e cpu-clock kernel_time 400 2>notes)
unsampled_in() { percent_in "$1" cpu-clock '[not sampled]'; }
check "time in the kernel has a row, and its share" within_percent "$(unsampled_in p.csv)" "$share" 20
check "so the program's functions have theirs of the whole" between "$(percent_in p.csv cpu-clock in_user_mode)" 1 50
check "and -k is suggested" contains "$(cat notes)" "which -k samples"
countwise record -g -o stacks.json -e cpu-clock kernel_time 200 >/dev/null
countwise report --csv -o p.csv stacks.json 2>/dev/null
check "the row is saved, with stacks too" between "$(unsampled_in p.csv)" 50 100
check "an event that is no clock gives the seconds" matches "$(countwise record -e page-faults:1 kernel_time 200 2>&1)" \
  '\[kernel\] +\[not sampled\] [0-9.]+ s of [0-9.]+ s of CPU time'

writes=$(watch 0)
mkfifo control ack
countwise record -o p.json -D -1 --control fifo:control,ack -e "$writes" sh -c \
  'stat_work write 100; echo enable >control; read -r _ <ack; stat_work write 20; echo disable >control; read -r _ <ack; stat_work write 3'
check "--control samples only while enabled" equals "$(field p.json "$writes" samples) $(field p.json "$writes" status)" "20 exact"
countwise record -o p.json -D 1500 -e "$writes" sh -c 'stat_work write 100; sleep 2; stat_work write 7'
check "-D leaves out the start" equals "$(field p.json "$writes" samples)" 7
check "a run that ends before its delay is not measured" exits_with 3 countwise record -D 100000 true

for clock in -k1 '-k mono' '-k CLOCK_MONOTONIC_RAW' '-gF 99 -k 1' '--clockid mono'; do
  # shellcheck disable=SC2086 # It is several words.
  check "perf's $clock" equals "$(countwise record $clock echo -k 1 2>/dev/null)" "-k 1"
done
check "perf's --event and :P" contains "$(countwise record --event=cpu-clock:P hot_spots 20 2>&1)" heavy

cat >callers.c <<'END'
volatile unsigned long sink = 3;
#define APART __attribute__((noipa))
APART void leaf(long steps) { while (steps-- > 0) sink = sink * sink + 1; }
APART void middle(long own, long below) { while (own-- > 0) sink = sink * sink + 2; leaf(below); }
APART void small_caller(void) { middle(200000, 0); }
APART void large_caller(void) { middle(0, 800000); }
int main(void) { for (int turn = 0; turn < 150; ++turn) { small_caller(); large_caller(); } }
END
gcc -O1 -g -fno-optimize-sibling-calls callers.c -o callers
countwise record -g -e cpu-clock -o callers.cw ./callers
ranked() { countwise report --csv "$@" callers.cw 2>/dev/null | sed 1d | cut -d , -f 6 | grep -x 'leaf\|middle' | xargs; }
check "functions are ranked by their own share" equals "$(ranked)" "leaf middle"
check "or by their inclusive one" equals "$(ranked --sort inclusive), $(ranked --children)" "middle leaf, middle leaf"
first_caller() { countwise report --callers "$@" callers.cw | grep -A 1 '%  *middle$' | grep -m 1 -o '[a-z]*_caller'; }
check "a function's callers are ranked by all the time below it" equals "$(first_caller --function middle)" large_caller
countwise report --csv --sort dso -o p.csv callers.cw 2>/dev/null
check "a module has one row" equals "$(grep -c '/callers,' p.csv)" 1
check "with the share of all its functions" between "$(grep '/callers,' p.csv | cut -d , -f 3)" 0.85 1
check "another order is refused" exits_with 2 countwise report --sort colour callers.cw
finish
