#!/bin/bash
# Usage: rank-cost.sh OLD-COUNTWISE NEW-COUNTWISE
# The CPU time that a rank of `stat` takes with each, less that of its command. They take turns, so that both meet the same load.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export COUNTWISE_JOB=bench COUNTWISE_RANK=1 COUNTWISE_RANKS=2 TIMEFORMAT='%3U %3S'

# batch LABEL COMMAND...
batch() {
  echo -n "$1 "
  { time for _ in {1..50}; do "${@:2}"; done; } 2>&1
}
for _ in {1..10}; do
  batch bare /bin/true
  batch old "$1" stat -o "$scratch/old" /bin/true
  batch new "$2" stat -o "$scratch/new" /bin/true
done | awk '{ ms[$1] += ($2 + $3) * 1000 / 500 }
  END { old = ms["old"] - ms["bare"]; new = ms["new"] - ms["bare"]; printf "old %.1f ms, new %.1f ms, ratio %.2f\n", old, new, new / old }'
