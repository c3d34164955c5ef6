#!/bin/sh
# targets: browsers
# Makes a page of each kind with its JSON. web/test/run.js then uses them as a reader would, and prints the results.
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
web=$TEST_SOURCE/../web

# both NAME SUBCOMMAND ARGUMENT...
both() {
  name=$1 subcommand=$2
  shift 2
  for form in html json; do countwise "$subcommand" -o "$name.$form" "$@"; done
}

for rank in 0 1 2 3 4 5 6 7; do
  for side in before after; do
    as_rank $rank 8 env COUNTWISE_OUTPUT=$side/ COUNTWISE_METRICS=overview,cpi_stack fake_job $side
  done
done
both job report --ceilings "$TEST_SOURCE/fakes/power10-ceilings.json" before
countwise report --ceilings "$TEST_SOURCE/fakes/power10-ceilings.json" --rank 5 -o rank.json before
countwise report --rank 4-7 -o host.json before
both comparison compare before after

mpicc.openmpi -O2 -g -pthread "$TEST_SOURCE/parallel/mpi_work.c" -o mpi_work
for ranks in 2 3; do launch $ranks countwise profile -e task-clock -M cpus_utilised -o late$ranks -- ./mpi_work late >said; done
both time report late2
countwise report --rank 1 -o late_rank.json late2
countwise report --rank 0 -o early_rank.json late2
both scaling scaling late2 late3
countwise profile -o team.cw team_work barrier >said
both team report team.cw

countwise record -g -o stacks.cw two_callers 200 threads
both profile report stacks.cw
countwise report --folded stacks.cw >profile.folded
countwise record -g -o fewer.cw hot_spots 200
both functions compare fewer.cw stacks.cw
countwise report --min-share 30 --threads -o options.html stacks.cw

for rank in 0 1 2; do
  # shellcheck disable=SC2016 # The inner shell expands it.
  as_rank $rank 4 countwise stat -I 20 -o broken -e task-clock sh -c 'sleep 0.1; exit $((PMI_RANK == 2))' \
    '</script><img src=x id=injected>' "<!-- it's"
done
both faults report broken
countwise stat -r 3 -e task-clock,page-faults -o runs.cw true
both repeats report runs.cw
two_callers 100000 threads &
countwise stat --per thread -p $! -e task-clock -o threads.cw sleep 0.2
kill $!
both parts report threads.cw

node "$web/test/large_job.js" many "${PAGE_RANKS:-100000}"
countwise report -o large.html many

exec node "$web/test/run.js"
