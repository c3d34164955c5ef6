#!/bin/bash
# Usage: profile.sh [PAIRS]
# What "countwise profile" costs: in a call of MPI, and to LAMMPS and hpcc on two ranks. It needs countwise, Open MPI,
# lmp, hpcc and GNU time on PATH, and two idle cores. Runs with and without it alternate, and the median ratio is given.
set -euo pipefail
pairs=${1:-7}
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
launch=(mpirun --bind-to core --mca pml ob1 --mca btl 'self,vader')

mpicc -O2 -D_GNU_SOURCE "$here/mpi_call_cost.c" -o call_cost -ldl
"${launch[@]}" -n 1 countwise profile -o calls -- ./call_cost

# seconds_of COMMAND...: of the whole launch. The ranks' peak kilobytes and CPU seconds go to `inner`, and with those of
# whatever is in front of the program to `outer`.
seconds_of() {
  local began=$EPOCHREALTIME
  rm -rf job inner outer
  "${launch[@]}" -n 2 env time -a -o outer -f '%M %U %S' "$@" >/dev/null
  awk "BEGIN { print $EPOCHREALTIME - $began }"
}
peak() { sort -n inner | awk 'END { print $1 }'; }
cpu_seconds() { awk '{ sum += $2 + $3 } END { print sum }' "$1"; }

compare() {
  local measured=(env time -a -o inner -f '%M %U %S' "$@") plain plain_peak profiled
  for _ in $(seq "$pairs"); do
    plain=$(seconds_of "${measured[@]}")
    plain_peak=$(peak)
    profiled=$(seconds_of countwise profile -o job -- "${measured[@]}")
    echo "$plain $profiled $(($(peak) - plain_peak)) $(cpu_seconds inner) $(cpu_seconds outer)"
  done | awk '{ print $2 / $1, $0 }' | sort -n | awk -v name="$1" '
    { ratio[NR] = $1; seconds += $2; if ($4 > grown) grown = $4; inner += $5; outer += $6 }
    END { printf "%s, %.1f s: %.3f of its time (%.3f to %.3f); the command takes %.1f%% of its CPU time; at most %.1f MB more a rank\n",
      name, seconds / NR, ratio[int((NR + 1) / 2)], ratio[1], ratio[NR], 100 * (outer / inner - 1), grown / 1000 }'
}

compare lmp -in "$here/melt.lammps" -var steps 10000 -log none
sed -e '6s/^[0-9]*/2500/' -e '11s/^[0-9]*/1/' -e '12s/^[0-9]*/2/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
compare hpcc
