#!/bin/bash
# Usage: check.sh [TARGET [PATTERN]]
#        check.sh long [PATTERN]
# With a pattern, only the scripts whose names contain it run.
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
  local log
  rm -f "$1"/tests/*.{log,trs} "$1/test-suite.log"
  quiet_make -C "$1" check TESTS= >"$1/check.log" 2>&1 || {
    cat "$1/check.log"
    return 1
  }
  quiet_make -C "$1" check >>"$1/check.log" 2>&1 || true
  [[ -f $1/test-suite.log ]] || die "make check ran nothing: see $1/check.log."
  for log in "$1"/tests/*.log; do
    echo "@@test $(basename "$log" .log)"
    grep -avE '^(PASS|FAIL|SKIP): ' "$log"
    echo "@@exit $(grep -c '^:test-result: ERROR' "${log%.log}.trs")"
  done | tally "${1#"$top"/build/}"
}

check_suite() {
  case $1 in
  sanitizers | install | papi-tests)
    # shellcheck source=/dev/null
    source "$top/scripts/check-$1.sh"
    ;;
  *)
    load_target "$1"
    bash "$top/scripts/build.sh" "$target"
    load_latest_build
    check_target "$pattern"
    ;;
  esac
}

check_lane() {
  local suite started status
  for suite in $1; do
    started=$SECONDS
    # A suite that cannot be built is one failure, and the others still run.
    set +e
    (
      set -e
      check_suite "$suite"
    )
    status=$?
    set -e
    ((status == 0)) || echo "0 1 0 $suite stopped with status $status" >>"$results"
    say "$suite took $((SECONDS - started)) s"
  done
}

(($# <= 2)) || die "check takes a target and a pattern at most."
pattern=${2:-}
# A guest keeps only one core busy, so two lanes run side by side. The suites of a lane share builds.
case ${1:-} in
'') lanes=('native sanitizers install windows-x64' 'power10 arm64 papi-tests windows-arm64') ;;
long)
  export TEST_LONG=1
  lanes=('native sanitizers install power10' 'arm64 papi-tests')
  ;;
sanitizers | install | papi-tests) lanes=("$1") ;;
*) (load_target "$1") && lanes=("$1") || exit ;;
esac
mapfile -t unclaimed < <(grep -L '^# targets: ' "$top"/tests/scripts/*.sh | grep -v '/lib[^/]*\.sh$')
((${#unclaimed[@]} == 0)) || die "No target would run ${unclaimed[*]}: add a '# targets:' line."

[[ -z ${COUNTWISE_TEST_DATA:-} ]] || COUNTWISE_TEST_DATA=$(realpath "$COUNTWISE_TEST_DATA")
export BUILD_LINKS=tested
results=$(mktemp)
trap 'rm -f "$results"' EXIT
use_ccache
need_packages "${build_packages[@]}"
make_configure
for lane in "${lanes[@]}"; do check_lane "$lane" & done
wait

[[ -s $results ]] || die "No test matches '$pattern'."
awk '{ passed += $1; failed += $2; skipped += $3 }
     $2 { $1 = $2 = $3 = ""; print "FAILED:" substr($0, 3) }
     END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed > 0 }' "$results"
