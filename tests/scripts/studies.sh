#!/bin/sh
# targets: native
# compare, alternate and scaling, on real runs.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
export OMP_WAIT_POLICY=passive

writes=$(watch 0)
in_turn() { countwise alternate -e "$writes" --only "$writes" --fail-above 3 "$@"; }
check "alternation fails a worsening" exits_with 1 in_turn --keep kept -- stat_work write 1000 ::: stat_work write 1100
check "it stops when the answer is clear" equals "$(cd kept/after && echo *)" "0001 0002 0003 0004"
check "what it keeps can be compared again" exits_with 1 countwise compare --only "$writes" --fail-above 3 kept/before kept/after
check "and is not overwritten" exits_with 2 in_turn --keep kept -- true ::: true
check "it passes the same work" in_turn -- stat_work write 1000 ::: stat_work write 1000
text=$(countwise alternate --max-runs 4 --markdown -- sh -c 'echo a | tee -a order' ::: sh -c 'echo b >>order' 2>errors)
check "each side goes first in turn" equals "$(xargs <order)" "a b b a a b b a"
check "standard output has only the comparison" matches "$(echo "$text" | head -n 1)" '^\*\*The time went from'
check "a command that fails has no verdict" matches "$(countwise alternate -- sleep 0.05 ::: false)" '^No verdict on the time: .* status 1'
check "and is status 3" exits_with 3 countwise alternate -- true ::: false
check "a command that is not there is refused" exits_with 2 countwise alternate -- true ::: no-such-command
check "so is one command alone" exits_with 2 countwise alternate -- true
check "the budget ends it" matches "$(countwise alternate --budget 0 -- true ::: true)" '^Before: before, 2 runs'
check "it leaves no folder behind" equals "$(echo .countwise-runs-*)" '.countwise-runs-*'
check_unprivileged "an ordinary user can alternate" as_ordinary_user countwise alternate --max-runs 2 -- true ::: true

for threads in 1 2; do
  OMP_NUM_THREADS=$threads countwise stat -r 2 -e task-clock -o "work$threads" -- serial_part 0 40 work
done
text=$(countwise compare work1 work2)
check "a region round more threads has no verdict on its counts" matches "$(echo "$text" | sed -n '/^Region solve/,/^$/p')" '^task-clock .* - +(no verdict|not measured): .*threads'
check "other threads are status 3" exits_with 3 countwise compare --fail-above 10000 work1 work2
if [ "$(nproc)" -gt 1 ]; then
  countwise stat -r 2 -o free -- sh -c 'exec hot_spots 300'
  countwise stat -r 2 -o bound -- sh -c "exec taskset -c $(taskset -cp $$ | sed 's/.*[ ,-]//') hot_spots 300"
  check "CPUs that the command chooses itself differ too" contains "$(countwise compare --fail-above 10000 free bound)" "Undecided: the numbers of CPUs that the command may use differ"
  countwise stat -r 2 -o twice -- sh -c 'hot_spots 300 & hot_spots 300; wait'
  check "and so do workers that a script starts" contains "$(countwise compare --fail-above 10000 free twice)" "Undecided: the numbers of busy threads differ: 1 before, and 2 after"
  countwise stat -r 2 -o late-start -- sh -c 'sleep 1; hot_spots 300 & hot_spots 300; wait'
  check "but not the same workers after a longer wait" lacks "$(countwise compare --fail-above 10000 twice late-start)" " differ: "
else
  skip "CPUs that the command chooses itself differ too" "there is one CPU"
fi
countwise stat -r 2 -o small -- true
check "a bound on the memory gets no verdict" matches "$(countwise compare small small)" '^peak_memory_bytes .* no verdict'
countwise stat -o failed -- false
check "a side that only failed is status 3 with no gate too" exits_with 3 countwise compare work1 failed
countwise compare -o change.md work1 work1
check "a name in .md gets Markdown" matches "$(cat change.md)" '^\| time \|'

for threads in 1 2 4; do
  OMP_NUM_THREADS=$threads countwise stat -o "t$threads" -- serial_part 300 1200
done
check "the sizes are put in order" equals "$(countwise scaling --csv t4 t1 t2 2>errors | cut -d, -f1-3 | xargs)" "ranks,threads,runs 1,1,1 1,2,1 1,4,1"
text=$(countwise scaling t4 t1 t2)
check "the serial region is named" contains "$text" "Region setup does not scale"
check "and the kind of scaling" contains "$text" "strong scaling, since every size ran the same command"
check "one size is refused" exits_with 2 countwise scaling t1 t1
for ranks in 1 2; do launch $ranks countwise stat -o "np$ranks" -- true; done
check "jobs are told apart by their ranks" equals "$(countwise scaling --csv np2 np1 2>errors | cut -d, -f1,2 | xargs)" "ranks,threads 1,2 2,2"
mpirun="mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca oob_tcp_if_include lo -np 2"
# shellcheck disable=SC2086 # These are the launcher's words.
text=$(in_turn -- $mpirun stat_work write 1000 ::: $mpirun stat_work write 1100 2>errors)
check "with no report for each run" equals "$(grep -c 'ranks on' errors)" 0
# shellcheck disable=SC2086
check "and other numbers of ranks do not pass" exits_with 3 countwise alternate --fail-above 10000 -- $mpirun true ::: ${mpirun% 2} 1 true
check "launchers can alternate, and their ranks are counted" matches "$(echo "$text" | xargs)" "^Failed: .* 4 runs in 2 ranks .* 2,000 2,200 "

# In "late", rank 0 waits in MPI_Allreduce for rank 1.
mpicc.openmpi -O2 -g -pthread "$TEST_SOURCE/parallel/mpi_work.c" -o mpi_work
launch 2 countwise profile -o even -- ./mpi_work even >/dev/null
launch 2 countwise profile -o late -- ./mpi_work late >/dev/null
launch 1 countwise profile -o alone -- ./mpi_work even >/dev/null
text=$(countwise compare even late)
# table_of TITLE: its rows, without the heading.
table_of() { echo "$text" | sed -n "/^$1\$/,/^\$/p" | sed 1,2d; }
check "a change is divided into computing and MPI" matches "$(table_of 'The time by activity' | sort -k4 | xargs)" 'MPI .*computing|computing .*MPI'
check "which add up to it" between "$(table_of 'The time by activity' | awk '{ sum += /the whole run/ ? -$3 : $3 } END { print sum }')" -0.5 0.5
check "and into MPI's sites" contains "$(table_of 'The time by MPI site')" "MPI_Allreduce at mpi_work.c:"
text=$(countwise scaling --strong late alone)
check "each size has its tree of efficiencies" matches "$text" '^ +Parallel efficiency +~?[0-9.]+% +~?[0-9.]+%$'
check "the MPI site that stops scaling is named" matches "$text" '^MPI_Allreduce at mpi_work.c:[0-9]+ .*does not scale'
for ranks in 1 3; do launch $ranks countwise profile -o "serial$ranks" -- ./mpi_work serial >/dev/null; done
text=$(countwise scaling --strong serial1 serial3)
check "so is a function that one rank runs alone" matches "$text" '^Function read_input does not scale'
check "with that rank" contains "$text" "read_input, in rank 0"
finish
