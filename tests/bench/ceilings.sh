#!/bin/bash
# Usage: ceilings.sh, on an x86 machine with one package and no SMT, with countwise and likwid-bench on PATH.
# Each ceiling beside the best of three runs of likwid-bench, on one core and on all.
set -euo pipefail
width=avx
! grep -qw avx512f /proc/cpuinfo || width=avx512
cores=$(nproc)
kibibytes() { sed 's/K$//' "/sys/devices/system/cpu/cpu0/cache/index$1/size"; }
l1=$(($(kibibytes 0) / 2)) l2=$((4 * $(kibibytes 0))) l3=$((4 * $(kibibytes 2)))

# likwid FIELD KILOBYTES-A-THREAD THREADS KERNEL...
likwid() {
  for kernel in "${@:4}"; do
    for _ in 1 2 3; do likwid-bench -t "$kernel" -w "S0:$(($2 * $3))kB:$3" -s 1 2>/dev/null; done
  done | awk -v field="$1" '$1 == field && $2 > best { best = $2 } END { print best / 1000 }'
}

started=$SECONDS
ours=$(countwise ceilings --csv)
echo "countwise took $((SECONDS - started)) s"
while read -r name field size kernels; do
  for threads in 1 "$cores"; do
    # shellcheck disable=SC2086 # Several kernels.
    awk -F, -v name="$name" -v threads="$threads" -v theirs="$(likwid "$field" "$size" "$threads" $kernels)" '$1 == name {
      rate = threads == 1 ? $2 : $3
      printf "%-9s on %3d: %8.1f against %8.1f, %.2f\n", name, threads, rate, theirs, rate / theirs }' <<<"$ours"
  done
done <<END
flops_dp MFlops/s: $l1 peakflops_${width}_fma
flops_sp MFlops/s: $l1 peakflops_sp_${width}_fma
l1 MByte/s: $l1 load_$width
l2 MByte/s: $l2 load_$width
l3 MByte/s: $l3 load_$width
memory MByte/s: 1000000 load_$width update_$width
END
