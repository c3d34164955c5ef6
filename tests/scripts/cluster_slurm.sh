#!/bin/sh
# targets: cluster
# Under a real Slurm, with two nodes.
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_cluster.sh
. "$TEST_SOURCE/scripts/lib_cluster.sh"
first=$(watch 0)
subcommands='stat record profile'
start_slurm
build_with "$TEST_MPICH" with-mpich
build_with "$TEST_OPEN_MPI" with-open-mpi
batch() { sbatch --parsable --output=batch-%j.log "$@"; }
is_idle() { [ -z "$(squeue --noheader)" ]; }

srun -N2 -n3 countwise stat -e "$first" -o plain stat_work write 10
check "srun's ranks add up" matches "$(summary plain)" "3 ranks on 2 hosts.* $first 30 exact"
check "from one file for each node" equals "$(cd plain && echo *)" "node1.counts.cw node2.counts.cw"
for subcommand in $subcommands; do
  for kind in pmi2:with-mpich pmix:with-open-mpi; do
    check "$subcommand leaves a job whole under ${kind%:*}" contains \
      "$(srun -N2 -n3 --mpi=${kind%:*} countwise "$subcommand" -o "$subcommand-${kind%:*}" ./${kind#*:})" "3 ranks"
    check "and measures all of it" matches "$(summary "$subcommand-${kind%:*}"; echo $?)" "^[^:]*: 3 ranks on 2 hosts"
  done
  check "$subcommand goes in front of srun" matches \
    "$(countwise "$subcommand" -- srun -N2 --ntasks 3 --mpi=pmi2 -K1 with-mpich 2>&1 | tr '\n' ' ')" "^3 ranks .*with-mpich: 3 ranks on 2 hosts"
done
check "and repeats the job, with the same input" matches \
  "$(echo 4 | countwise stat -r 2 -e "$first" srun -N2 -n2 sh -c 'stat_work write "$(cat)"' 2>&1 | tr -s ' \n' '  ')" "2 runs.* $first 8 "
srun -N2 -n2 countwise report -o parts plain
check "each node merges a part" agree "$(cd parts && echo *) $(summary parts)" "part-0.cw part-1.cw $(summary plain)"

check "srun -n1 is a plain run" srun -n1 --mpi=pmix countwise stat -r 2 -o one.json true
check "whose file keeps its name" test -s one.json
# in_shell LAUNCHER COMMAND: types the command into the shell that the launcher opens.
in_shell() { printf '%s\nexit\n' "$2" | SHELL=/bin/sh script -qec "$1" /dev/null >screen; }
in_shell 'salloc -N2 -n3' 'countwise stat -r 2 -o salloc.json true; countwise stat -o salloc srun true </dev/null'
check "so is a command in salloc's shell" test -s salloc.json
check "where countwise also goes in front of srun" contains "$(summary salloc)" "3 ranks on 2 hosts"
in_shell 'srun -n2 --pty sh' 'countwise stat -r 2 -o pty.json true'
check "and in the shell of srun --pty" test -s pty.json

batch --array=1-5 --wrap "srun -n1 countwise stat -e $first -o array stat_work write \$SLURM_ARRAY_TASK_ID" >output
batch --array=1-2 -N2 --wrap "srun countwise stat -e $first -o array-of-jobs stat_work write 3" >output
eventually is_idle
check "an array of single runs is five runs" matches "$(summary array)" "5 runs.* $first 3 "
check "and one of parallel jobs keeps each" matches "$(summary array-of-jobs)" "2 ranks on 2 hosts.: 2 runs.* $first 6 "

cat >nested.sh <<END
#!/bin/sh
countwise stat -r 2 -o "\$1.json" true
srun countwise stat -o "\$1" true
END
submit='[ "$SLURM_PROCID" = 1 ] && sbatch -N2 -n4 --output=nested.log nested.sh "$0"; true'
srun -n2 --mpi=pmi2 sh -c "$submit" from-pmi2 >output
srun -n2 --mpi=pmix sh -c "$submit" from-pmix >output
"$TEST_MPICH/bin/mpiexec" -n 1 sbatch -N2 -n4 --output=nested.log nested.sh from-hydra >output
eventually is_idle
for outer in pmi2 pmix hydra; do
  check "a job that a rank of $outer submitted has all its ranks" contains "$(summary from-$outer)" ": 4 ranks on 2 hosts"
  check "and its script is a plain run" test -s from-$outer.json
done
for launcher in "$TEST_MPICH/bin/mpiexec" "$TEST_OPEN_MPI/bin/mpirun --bind-to none"; do
  rm -rf inside
  batch --wait -N2 --ntasks-per-node=2 --wrap "$launcher -n 4 countwise stat -o inside true" >output
  check "${launcher##*/} in an allocation numbers the ranks" contains "$(summary inside)" ": 4 ranks on 2 hosts"
done

# In the second attempt, rank 1 is lost before countwise starts.
cat >requeued.sh <<'END'
#!/bin/sh
srun sh -c '[ "$SLURM_RESTART_COUNT$SLURM_PROCID" = 11 ] || exec countwise stat -o requeued true'
touch "attempt-${SLURM_RESTART_COUNT:-0}"
[ -n "$SLURM_RESTART_COUNT" ] || sleep 100
END
job=$(batch -N2 --requeue requeued.sh)
eventually test -e attempt-0
scontrol requeue "$job"
# It must not be hurried: the nodes refuse it until the first attempt's credential has expired.
check "Slurm runs a requeued job again" eventually test -e attempt-1
check "which does not take the first attempt's rank" contains "$(summary requeued)" "Rank 1: missing"

for subcommand in $subcommands; do
  rm -f ready-*
  job=$(batch -N2 --wrap "srun countwise $subcommand -o cancelled-$subcommand sh -c 'touch ready-\$SLURM_PROCID; exec sleep 100'")
  eventually test -e ready-0 -a -e ready-1
  scancel "$job"
  eventually is_idle
  check "scancel leaves $subcommand's result, marked" contains "$(summary "cancelled-$subcommand")" "Ranks 0-1: cut off: it was killed by signal 15"
done
rm -f ready-*
job=$(batch -N2 --wrap "srun countwise stat -o warned sh -c 'exec count_signals 10 ready-\$SLURM_PROCID' >signals")
eventually test -e ready-0 -a -e ready-1
scancel --signal=USR1 "$job"
eventually is_idle
check "scancel's signal reaches each rank once" equals "$(xargs <signals)" "1 1"

# The shortest limit is a minute, and Slurm looks twice a minute.
for subcommand in $subcommands; do
  batch -N2 --time=1 --wrap "srun countwise $subcommand -o late-$subcommand sleep 1000" >output
done
eventually is_idle || eventually is_idle
for subcommand in $subcommands; do
  check "a time limit leaves $subcommand's result, marked" matches "$(summary "late-$subcommand")" "2 ranks on 2 hosts, [0-9.]+ s.*cut off: it was killed by signal 15"
  check "with status 3" exits_with 3 countwise report "late-$subcommand"
done
finish
