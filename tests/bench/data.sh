#!/bin/bash
# Usage: data.sh, with countwise and allocation_cost on PATH, and LAMMPS as lmp.
# What `record --data` adds to a program. The status is 1 if a target is missed.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/melt.lammps" "$work/melt.in"
cd "$work"
recorded=(countwise record --data -e minor-faults -o result.cw)
missed=0

# report WHAT PLAIN TRACKED [AWK-CONDITION-ON-plain-AND-tracked]
report() {
  awk -v what="$1" -v plain="$2" -v tracked="$3" "BEGIN {
    printf \"%-44s %9.2f %9.2f  %+9.2f  x%.3f\n\", what, plain, tracked, tracked - plain, tracked / plain; exit !(${4:-1}) }" || missed=1
}

printf '%-44s %9s %9s\n' '' plain tracked
for allocator in '' libjemalloc.so.2; do
  report "malloc and free of 64 B, ${allocator:-glibc} (ns)" "$(LD_PRELOAD=$allocator allocation_cost 64 50000)" \
    "$(LD_PRELOAD=$allocator "${recorded[@]}" allocation_cost 64 50000)" 'tracked - plain <= 10'
done
report "malloc and free of 8 kB (ns)" "$(allocation_cost 8192 200)" "$("${recorded[@]}" allocation_cost 8192 200)"

# The command's parent is countwise.
# shellcheck disable=SC2016
peak_after() { "${recorded[@]}" sh -c 'allocation_cost 8192 1000 "$0" >/dev/null; awk "/VmHWM/ { print \$2 / 1024 }" /proc/$PPID/status' "$1"; }
report "countwise's MB, 0.2 and 1 million blocks" "$(peak_after 200)" "$(peak_after 1000)" 'tracked <= 1.5 * plain'

# The least CPU time of runs in turn, since other work can only add to it.
lammps=(bash -c 'TIMEFORMAT="%3U %3S"; { time lmp -in melt.in -var steps 500 -log none -screen none; } 2>&1')
for _ in $(seq "${RUNS:-5}"); do
  "${lammps[@]}" >>plain
  "${recorded[@]}" "${lammps[@]}" >>tracked
done
least() { awk '{ print $1 + $2 }' "$1" | sort -g | head -n 1; }
report "LAMMPS, 4,000 atoms (CPU seconds)" "$(least plain)" "$(least tracked)" 'tracked <= 1.03 * plain'
exit $missed
