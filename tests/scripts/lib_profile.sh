# shellcheck shell=sh
# For the tests of countwise profile, after lib_stat.sh. FILE is the JSON of a report.

reading() { field "$1" "$2" value; }

# near FILE NAME TRUTH...: each reading is within 0.05 of its truth.
near() {
  near_file=$1 && shift
  while [ $# -gt 0 ]; do
    between "$(reading "$near_file" "$1")" "$(awk "BEGIN { print $2 - 0.05 }")" "$(awk "BEGIN { print $2 + 0.05 }")" || complain "of $1" || return
    shift 2
  done
}

# adds_up FILE: the parts are the whole, and so are the ranks', and the timeline's.
adds_up() {
  whole=$(reading "$1" thread_seconds)
  parts=$(for part in compute mpi openmp_wait idle io; do reading "$1" "${part}_seconds"; done | awk '{ sum += $1 } END { print sum }')
  within_percent "$parts" "$whole" 0.01 || return
  for list in rank_times time_bins; do
    within_percent "$(items "$1" $list | sed 's/,"threads".*//' | tr ',{}' '\n' |
      awk -F: '/_seconds/ { sum += $2 } END { print sum }')" "$whole" 0.5 || complain "in $list" || return
  done
}

# items FILE LIST: one on each line.
items() { awk -v start="\"$2\": [" 'index($0, start) == 3 { inside = 1; next } /^  ]/ { inside = 0 } inside' "$1"; }

# member LINE KEY
member() { printf '%s\n' "$1" | sed -n "1s/^[^\"]*\(\"[^[]*,\)\{0,1\}\"$2\":\"\{0,1\}\([^,\"}]*\).*/\2/p"; }

# codes FILE: of the findings, the costliest first. Those that tell of a busy machine, or only name functions, are left out.
codes() { items "$1" findings | sed -n 's/^ *"code": "\(.*\)",$/\1/p' | grep -vx 'starved\|oversubscribed\|hot-functions' | xargs; }

# patiently COMMAND...: for programs whose truth is by the wall clock. On a crowded machine a thread overruns its
# deadline, by less of a longer phase.
patiently() {
  for PROOF_SCALE in 0.5 2 6; do
    export PROOF_SCALE
    "$@" && return
  done
  return 1
}
