#!/bin/sh
# targets: native
# How a process learns its rank, the file that a node's ranks share, and countwise in front of Open MPI.
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
first=$(watch 0)
host=$(cat /proc/sys/kernel/hostname)
total() { echo "$(column "$1" "$first" 2) $(column "$1" "$first" 4)"; }
# writes RANK SIZE TIMES FOLDER
writes() { as_rank "$1" "$2" countwise stat -e "$first" -o "$4" stat_work write "$3"; }

one_task() { env SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 "$@"; }
one_task countwise stat -r 2 -o one.json true
check "Slurm's only task is a plain run" test -s one.json
check "also with its PMI" one_task PMI_RANK=0 PMI_SIZE=1 countwise stat -r 2 true
for task in 1 2 3; do one_task SLURM_ARRAY_TASK_ID=$task countwise stat -e "$first" -o array stat_work write $task; done
check "an array's tasks are runs" matches "$(countwise report array | xargs)" "3 runs .*$first 2 "
for rank in 0 1 2; do
  PMI_RANK=0 PMI_SIZE=1 SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=3 countwise stat -e "$first" -o nested stat_work write 1
done
check "an outer job's rank is passed over" equals "$(total nested)" "3 exact"
for attempt in 0:0 0:1 1:0; do
  SLURM_JOB_ID=7 SLURM_RESTART_COUNT=${attempt%:*} SLURM_PROCID=${attempt#*:} SLURM_STEP_NUM_TASKS=2 countwise stat -o requeued true
done
check "a requeued job is another launch" contains "$(countwise report requeued)" "Rank 1: missing"
check "a rank does not repeat, and says what does" contains "$(as_rank 0 2 countwise stat -r 2 true 2>&1)" "countwise stat -r 2 -- srun"
check "the first rank says where its file went" matches "$(as_rank 0 2 countwise stat -x, -o counts-0.csv true 2>&1 | xargs -0 | tr -d '\n')" 'counts-0.0.csv.*%r'

for rank in $(seq 0 15); do COUNTWISE_JOB=a writes "$rank" 16 10 job & done
wait
check "a node's ranks share one file" equals "$(ls job) $(total job)" "$host.counts.cw 160 exact"
check "which is read from a pipe too" equals "$(gzip <"job/$host.counts.cw" | zcat | total /dev/stdin | cut -d ' ' -f 1)" 160
check "on one core the report is the same" agree "$(taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" countwise report --csv job 2>&1)" "$(countwise report --csv job 2>&1)"
for rank in 0 1 2; do COUNTWISE_JOB=b writes $rank 3 1 job; done
check "the next launch takes its place" equals "$(total job) $(grep -c '"part"' "job/$host.counts.cw")" "3 exact 6"
for rank in 0 1; do writes $rank 2 1 unnamed; done
writes 0 2 50 unnamed
check "with no name for the launch, a rank that was lost is still missing" equals "$(total unnamed)" "50 estimated"
writes 1 2 50 unnamed
check "until it has written" equals "$(total unnamed)" "100 exact"
writes 0 3 7 torn
writes 1 3 7 torn
truncate -s -40 "torn/$host.counts.cw"
writes 2 3 7 torn
check "a part that is torn costs only its own rank" matches "$(total torn) $(countwise report torn | xargs -0 | tr -d '\n')" "^14 estimated.*rank 1 wrote only some"
countwise stat -o was-a-file true
writes 0 1 4 was-a-file
check "a job replaces a single run's result" equals "$(total was-a-file)" "4 exact"


for rank in 0 1; do
  writes $rank 2 3 kinds
  as_rank $rank 2 countwise profile -o kinds true
done
check "profile does not replace stat's result" equals "$(total "kinds/$host.counts.cw")" "6 exact"
check "and the report names what it leaves out" contains "$(countwise report kinds)" "earlier job: kinds/$host.counts.cw"
countwise profile -o alone true
countwise stat -e "$first" -o alone stat_work write 2 2>errors
check "nor does stat replace profile's" equals "$(cd alone && echo *) $(total alone)" "counts.cw time.cw 2 exact"
check "and the two are not compared as repeats" contains "$(countwise compare alone alone)" "alone, 1 run of"

# held COMMAND...: says that it has begun, and runs once the file "go" is there.
cat >held <<'END'
echo >>begun
until [ -e go ]; do sleep 0.02; done
exec "$@"
END
have_begun() { eventually sh -c "test \"\$(wc -l <begun)\" = $1"; }
: >begun
for rank in 0 1; do COUNTWISE_JOB=a as_rank $rank 2 countwise stat -e "$first" -o overlap sh held stat_work write 1 & done
have_begun 2
COUNTWISE_JOB=b writes 0 2 20 overlap
touch go && wait
COUNTWISE_JOB=b writes 1 2 20 overlap
check "of two jobs that overlap, the later is shown" equals "$(total overlap)" "40 exact"
other=$(countwise report overlap | tr '\n' ' ' | sed -n 's/.*--launch *\([0-9a-f]*\).*/\1/p')
as_rank 0 1 countwise profile -o overlap true
check "and the report says how to see the other" matches "$(countwise report --launch "$other" overlap)" "^$first +2 +exact"
check "a launch that is not there is refused" exits_with 2 countwise report --launch 12 overlap
as_rank 0 1 countwise stat -e "$first" -o remade sh -c 'rm -r remade; stat_work write 4'
check "a program may remove the folder" equals "$(total remade)" "4 exact"
countwise profile -o profiled.json true
countwise stat -o profiled.json true 2>errors
check "profile's JSON is moved aside too" contains "$(cat profiled.time.json)" '"profiled": true'
cp "$(command -v stat_work)" only-here
as_rank 0 1 countwise stat -e "$first" -o found only-here write 3
check "a rank finds its program in its working folder, as its launcher would" equals "$(total found)" "3 exact"
COUNTWISE_JOB=c as_rank 0 2 countwise stat -o dead sh -c 'kill -KILL $PPID' 2>errors
COUNTWISE_JOB=d writes 0 1 1 dead
check "a job that was killed is simply replaced" equals "$(ls dead)" "$host.counts.cw"

mkdir runs
for run in a b; do countwise profile -o runs/$run.cw sleep 0.2; done
countwise profile -o runs/c.cw false
check "a profile that failed is in no mean" between "$(column runs elapsed_seconds 2)" 0.2 60
check "nor in the split" between "$(column runs idle_seconds 2)" 0.19 60

# calls FOLDER: how many system calls of a rank name the folder, or a descriptor in it.
calls() { as_rank 0 2 strace -y -o trace countwise "$1" -o "$2" true && count_calls "$2"; }
# What is in /proc is the kernel's own, and reaches no file system.
count_calls() { grep -vE '^execve|^readlink[(]"/proc/' trace | grep -c "$1"; }
if strace -o trace true 2>errors; then
  check "a rank makes at most six calls, in a new folder" between "$(calls stat fresh-folder)" 3 6
  check "and in one that is there" between "$(calls record fresh-folder)" 3 6
  as_rank 0 2 env COUNTWISE_OUTPUT=fresh-folder strace -y -o trace region_work nap 1 1
  check "and so does one with regions" between "$(count_calls fresh-folder)" 3 6
else
  skip "a rank makes at most six calls" "strace cannot be used"
fi

for refused in 'srun --multi-prog tasks.conf' 'mpirun --unheard-of 3 true' 'sbatch job.sh' 'srun -n 2'; do
  # shellcheck disable=SC2086 # Several words.
  check "$refused is refused, with the form to use" contains "$(countwise stat -- $refused 2>&1)" "countwise stat -o job -- PROGRAM"
done
check "a launcher's name among a command's arguments is not one" equals "$(countwise stat env A=1 echo srun 2>errors)" srun
check "srun inside a shell is refused" exits_with 2 countwise record sh -c 'cd . && srun ./solver'

if ! command -v mpirun.openmpi >/dev/null; then
  skip "in front of mpirun" "no Open MPI"
  finish
fi
# in_front SUBCOMMAND-AND-OPTIONS RANKS COMMAND...
in_front() { (FRONT="countwise $1 --" && shift && launch "$@"); }
check "in front of mpirun, the ranks are counted" matches "$(in_front "stat -e $first" 3 stat_work write 5 2>&1 | xargs)" "3 ranks on 1 host.* $first 15 exact"
check "and no folder is left" equals "$(echo countwise-job-*)" "countwise-job-*"
in_front "stat -e $first -o both" 1 stat_work write 1 : -np 2 stat_work write 10 2>errors
check "each program of several is counted, and -o keeps the folder" equals "$(total both)" "21 exact"
check "which can be merged in parts" launch 2 countwise report -o parts both
cp parts/part-1.cw parts/part-7.cw && launch 2 countwise report -o parts both
check "in place of an earlier merge's" test ! -e parts/part-7.cw
check "and then as a whole" agree "$(countwise report parts)" "$(countwise report both)"
check "the launcher's status is kept" exits_with 9 in_front "stat -o both" 2 sh -c 'exit 9'
in_front "stat -o both" 2 --wdir /no/such/folder true >errors 2>&1
check "a launch that fails at once leaves no earlier result" contains "$(countwise report both)" "no rank began"
rm go && : >begun
in_front "stat -e $first -o rivals" 2 sh held stat_work write 1 2>first.said &
have_begun 2
in_front "stat -e $first -o rivals" 2 stat_work write 20 2>second.said
touch go && wait
check "two jobs with one folder each report on their own ranks" matches "$(grep -h "^$first" first.said second.said | xargs)" "^$first 2 .*$first 40 "
check "and both are kept" equals "$(total rivals) $(total rivals.kept-*)" "2 exact 40 exact"
rm go && : >begun
in_front "stat -e $first -o rivals" 2 sh held stat_work write 3 2>first.said &
have_begun 2
launch 2 countwise stat -e "$first" -o rivals stat_work write 20
touch go && wait
check "and so does one whose rival has countwise in its ranks" matches "$(cat first.said)" "^$first +6 "
check "--quiet only saves the job" equals "$(in_front "stat -q -o rivals" 2 true 2>&1; ls -A rivals)" "$host.counts.cw"
in_front "stat -r 3 -e $first -o repeats" 2 region_work write 5 1 2>screen
check "-r gives the mean of whole jobs" matches "$(xargs -0 <screen | tr -d '\n')" "2 ranks on 1 host.: 3 runs.*$first +[0-9]+ .*region write"
check "and so does report" agree "$(countwise report repeats)" "$(cat screen)"
check "the table has every rank of every job" equals \
  "$(countwise report --export table repeats | awk -F, '$7 == "elapsed_seconds" { print $1 $3 }' | xargs)" "00 01 10 11 20 21"
in_front "stat -r 2 -e $first -o repeats.json" 2 stat_work write 5
check "also as JSON" equals "$(field repeats.json "$first" value)" 10
check "record shows the run with the median time" matches "$(in_front "record -r 2 -e cpu-clock" 2 hot_spots 50 2>&1 | xargs -0 | tr -d '\n')" "heavy.*median time of 2 runs"
in_front "profile -r 2 -o profiles" 2 hot_spots 50 2>screen
check "and so does profile" matches "$(xargs -0 <screen | tr -d '\n')" "2 ranks on 1 host.*median time of 2 runs"
check "whose jobs compare as runs" countwise compare profiles profiles
check "and are not saved as one of them" contains "$(countwise report -o one.cw profiles 2>&1)" "profiles/run-0."
check "which is known before they run" equals "$(in_front "profile -r 2 -o one.cw" 2 touch ran 2>errors; echo $? one.c[w] ra[n])" "2 one.c[w] ra[n]"
check "the means of stat can be saved" eval 'countwise report -o one.cw repeats && in_front "stat -r 2 -o two.cw" 2 true'
in_front "stat -q -r 3 -e $first -o series" 2 stat_work write 1
in_front "record -q -e cpu-clock -o series" 2 true 2>errors
in_front "profile -q -r 2 -o series" 2 true 2>errors
check "another subcommand's runs neither join new ones nor hide them" contains "$(countwise report series | xargs -0 | tr '\n' ' ')" "median time of 2 runs"
check "and are kept" equals "$(total series.earlier) $(ls series.earlier-2)" "2 exact $host.profile.cw"
finish
