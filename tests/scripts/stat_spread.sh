#!/bin/sh
# targets: arm64
# guest: GUEST_CORES=2
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"

# Beside instructions, five general counters are left: two groups.
events=r8,r41,r42,r43,r44,r45,r46,r47,r49,r4a,r4b
loop="stat_work loop 50000000"
# shellcheck disable=SC2086 # $loop is several words.
{
  for rank in 0 1 2; do as_rank $rank 4 taskset -c 0 countwise stat --spread -o job/%r.cw -e $events $loop; done
  as_rank 3 4 stat_work hold 1 3 10 taskset -c 1 countwise stat --spread -o job/%r.cw -e $events $loop
}
check "a rank with free counters rotates nothing" lacks "$(cat job/0.cw)" estimated
check "the rank on the CPU with pinned counters does" contains "$(cat job/3.cw)" estimated
check "the merge has every value" exits_with 0 countwise report --json -o merged.json job
check "it says which rank was short of counters" contains "$(cat merged.json)" "Rank 3: 4 of 7 counters are free"
check "an event of one group is an estimate" equals "$(field merged.json r41 status)" estimated
check "from half the work at most" between "$(field merged.json r41 coverage)" 0.2 0.55
check "instructions are those of all four ranks" within_percent "$(field merged.json r8 value)" 400000000 10

as_rank 2 4 taskset -c 0 countwise stat --spread -o job/%r.cw -e $events stat_work loop 150000000
check "a rank that does more gives a warning" contains "$(countwise report job)" "Imbalance: rank 2"

stat_work hold 1 6 10 countwise stat --csv -o cpus.csv -a --per cpu -e r41,cycles --timeout 0.1 2>errors
check "each CPU has its own plan" equals "$(awk -F, '$1 == "r41" { print $4 }' cpus.csv | xargs)" "estimated exact not-measured"
check "and one line gives the free counters" contains "$(cat errors)" "1 of 7 counters are free on CPU 1"
finish
