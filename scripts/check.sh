#!/bin/bash
# Usage: check.sh [SUITE[,SUITE]... [PATTERN]]
#        check.sh long [PATTERN]
# With a pattern, only the scripts whose names contain it run. The suites that pass are added to the file
# $CHECK_PASSED, if that is set.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# tally LABEL NAME...: counts the results of the named test programs from standard input.
tally() {
  awk -v label="$1" -v expected="${*:2}" -v results="$results" -v skips_fail="${SKIPS_FAIL:-}" \
    -f "$top/scripts/tally.awk"
}

# The names of the scripts that are meant for $target and contain the pattern. NAME_long.sh is for `check long`.
scripts_for_target() {
  local script
  for script in "$top"/tests/scripts/*"$1"*.sh; do
    [[ ${TEST_LONG:-} || $script != *_long.sh ]] || continue
    case ${boots_wanted:-} in
    plain) ! grep -q '^# guest:' "$script" || continue ;;
    special) grep -q '^# guest:' "$script" || continue ;;
    esac
    if grep -qE "^# targets:.* $target( |\$)" "$script"; then basename "$script" .sh; fi
  done
}

run_scripts_here() {
  local script started
  for script in $(scripts_for_target "$1"); do
    started=$SECONDS
    TEST_SOURCE=$top/tests TEST_PREFIX=$prefix TEST_TARGET=$target TEST_LIMIT='timeout 3600' \
      sh "$top/scripts/run-scripts.sh" "$script" | tally "$target" "$script"
    say_if_slow "$script" "$started"
  done
}

# say_if_slow WHAT SECONDS-AT-ITS-START
say_if_slow() { ((SECONDS - $2 < 15)) || say "$target $1 took $((SECONDS - $2)) s"; }

# run_unit_tests TREE
run_unit_tests() {
  local log logs
  rm -f "$1"/tests/*.{log,trs} "$1/test-suite.log"
  quiet_make -C "$1" check TESTS= >"$1/check.log" 2>&1 || {
    cat "$1/check.log"
    return 1
  }
  quiet_make -C "$1" check >>"$1/check.log" 2>&1 || true
  # Without Check, configure leaves the tests out and make succeeds.
  logs=("$1"/tests/*.log)
  [[ -f $1/test-suite.log && ${#logs[@]} != 0 ]] || die "make check ran nothing: see $1/check.log."
  for log in "${logs[@]}"; do
    echo "@@test $(basename "$log" .log)"
    grep -avE '^(PASS|FAIL|SKIP): ' "$log"
    echo "@@exit $(grep -c '^:test-result: ERROR' "${log%.log}.trs")"
  done | tally "${1#"$top"/build/}"
}

check_suite() {
  case $1 in
  sanitizers | browsers | install | cluster | papi-tests | readers | toolchain)
    # shellcheck source=/dev/null
    source "$top/scripts/check-$1.sh"
    ;;
  *)
    [[ $1 != arm64-* ]] || boots_wanted=${1#arm64-}
    load_target "${1%"-${boots_wanted:-}"}"
    bash "$top/scripts/build.sh" "$target"
    load_latest_build
    check_target "$pattern"
    ;;
  esac
}

# check_and_time SUITE. A suite that cannot be built is one failure, and the others still run.
check_and_time() {
  local started=$SECONDS results=$work/$1.results status
  : >"$results"
  set +e
  (
    set -e
    check_suite "$1"
  )
  status=$?
  set -e
  ((status == 0)) || echo "0 1 0 $1 stopped with status $status" >>"$results"
  [[ $pattern || -s $results ]] || echo "0 1 0 $1 ran no test" >>"$results"
  if [[ ${CHECK_PASSED:-} && ! $pattern ]] && awk '$2 { exit 1 }' "$results"; then
    echo "$1" >>"$CHECK_PASSED"
  fi
  say "$1 took $((SECONDS - started)) s"
  rm "$work/$1.waits"
}

# Runs the wanted suites of each chain that the other lane has not taken.
check_lane() {
  local chain suite
  for chain in "${chains[@]}"; do
    mkdir "$work/${chain%% *}.taken" 2>/dev/null || continue
    for suite in $chain; do
      [[ ! -e $work/$suite.waits ]] || check_and_time "$suite"
    done
  done
}

# The suites of a chain share a build, so they run in turn. Those that the gate always runs come first.
chains=('native browsers readers sanitizers install cluster' power10 'arm64 arm64-plain arm64-special papi-tests' windows-arm64 windows-x64
  toolchain)

(($# <= 2)) || die "check takes a list of suites and a pattern at most."
pattern=${2:-}
case ${1:-} in
'') suites=(native browsers readers sanitizers install cluster power10 arm64 papi-tests windows-x64 windows-arm64 toolchain) ;;
long)
  export TEST_LONG=1
  suites=(native sanitizers install power10 arm64 papi-tests)
  ;;
*) IFS=, read -ra suites <<<"$1" ;;
esac
for suite in "${suites[@]}"; do
  [[ $suite != *' '* && " ${chains[*]} " == *" $suite "* ]] || die "There is no suite '$suite'. Choose from: ${chains[*]}."
done
mapfile -t unclaimed < <(grep -L '^# targets: ' "$top"/tests/scripts/*.sh | grep -v '/lib[^/]*\.sh$')
((${#unclaimed[@]} == 0)) || die "No target would run ${unclaimed[*]}: add a '# targets:' line."

[[ -z ${COUNTWISE_TEST_DATA:-} ]] || COUNTWISE_TEST_DATA=$(realpath "$COUNTWISE_TEST_DATA")
export BUILD_LINKS=tested
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for suite in "${suites[@]}"; do : >"$work/$suite.waits"; done
use_ccache
need_packages "${build_packages[@]}"
make_configure
# A guest keeps only one core busy, so two lanes run side by side.
check_lane &
check_lane &
wait

results=$work/all
for suite in "$work"/*.waits; do echo "0 1 0 $(basename "$suite" .waits) never finished"; done >"$results"
cat /dev/null "$work"/*.results >>"$results"
[[ -s $results ]] || die "No test matches '$pattern'."
awk '{ passed += $1; failed += $2; skipped += $3 }
     $2 { $1 = $2 = $3 = ""; print "FAILED:" substr($0, 3) }
     END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed > 0 }' "$results"
