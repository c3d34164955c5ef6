#!/bin/sh
# targets: native
# shellcheck disable=SC2016 # The commands that are counted expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
first=$(watch 0)

as_rank 1 2 countwise stat -o 'pattern/%r.json' true
as_rank 1 2 countwise stat -o named.json true
check "a pattern and a plain name both get the rank" ls pattern/1.json named.1.json
check "report names a missing rank" contains "$(countwise report pattern)" "Rank 0: missing"
check "and gives status 3" exits_with 3 countwise report pattern
as_rank 0 2 countwise stat -o pattern sh -c 'kill -KILL $PPID'
check "and one that was killed" contains "$(countwise report pattern)" "Rank 0: cut off"
as_rank 0 1 countwise stat -I 50 -o again sleep 0.1
as_rank 0 1 countwise stat -o again ./absent 2>errors
check "a run that never starts leaves the earlier one" exits_with 0 countwise report again
check "with its timeline" matches "$(countwise report --all again)" '^ +[0-9.]+ s .* page-faults$'
check "a rank past the job's size gives 2" exits_with 2 as_rank 2 2 countwise stat true

allowed=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
check "a rank's binding is kept" matches \
  "$(as_rank 0 2 taskset -c "$allowed" countwise stat --spread -o bound grep Cpus_allowed_list /proc/self/status)" ":.$allowed\$"

if command -v mpirun.openmpi >/dev/null; then
  mpicc.openmpi -O2 -fopenmp -Wall -Werror "$TEST_SOURCE/../examples/mpi/heat.c" -o heat
  check "the example runs under mpirun" contains "$(launch 2 countwise stat -o heat.d ./heat)" "steps: 1000.000"
  check "and its ranks merge" contains "$(countwise report heat.d)" "./heat: 2 ranks on 1 host"

  # shellcheck disable=SC2046 # Several flags.
  mpicc.openmpi -O2 -fopenmp -Wall -Werror -DWITH_REGIONS "$TEST_SOURCE/../examples/mpi/heat.c" -o heat-regions \
    $(PKG_CONFIG_PATH=$TEST_PREFIX/lib/pkgconfig pkg-config --cflags --libs countwise)
  COUNTWISE_OUTPUT=regions.d launch 2 ./heat-regions >output
  check "so do the regions of their threads" contains "$(countwise report regions.d)" "region smooth: 4 threads, 400 calls"

  launch 4 countwise stat -o job -e "$first" sh -c 'stat_work write $((OMPI_COMM_WORLD_RANK == 2 ? 500 : 100))'
  countwise report --json -o merged.json job
  check "four ranks give a total, minimum, mean and maximum" equals \
    "$(for key in value min mean max; do field merged.json "$first" $key; done | xargs)" "800 100.0 200.0 500.0"
  check "and the outlier" matches "$(countwise report job)" ' 500 +2$'
  cp job/*.counts.cw stale.cw

  launch 4 countwise stat --spread -o job -e "$eight_watches" stat_work write 10
  countwise report --json -o merged.json job
  check "--spread counts eight breakpoints in one run" equals "$(eight merged.json value)" "40 80 120 160 200 240 280 320"
  check "as estimates from half the ranks" equals "$(field merged.json "$first" status) $(field merged.json "$first" coverage)" "estimated 0.5"

  launch 4 countwise stat -o job -e "$first" stat_work write 1
  cp stale.cw job/other-node.counts.cw
  check "an earlier job's file is left out" contains "$(countwise report job)" "Left out 1 file of an earlier job"
else
  skip "ranks under mpirun" "no Open MPI"
fi
finish
