# shellcheck shell=sh
# targets: native
# What .ci/run chooses and records, and how check.sh shares suites between its lanes. Stand-ins do the work.
. "$TEST_SOURCE/scripts/lib.sh"
top=$TEST_SOURCE/..
if [ ! -e "$top/.git" ]; then
  skip "the gate" "these sources are not in git"
  finish
fi
unset CHECK_PASSED COUNTWISE_TEST_DATA TEST_LONG

mkdir copy
(cd "$top" && git ls-files -zco --exclude-standard | tar -c --null --ignore-failed-read -T -) | tar -x -C copy
cd copy && git init --quiet || exit
# The real check.sh runs, but each suite only prints its name, and fails if FAILS names it.
cat >>scripts/common.sh <<'END'
need_packages() { :; }
make_configure() { :; }
END
cat >stand-in <<'END'
check_suite() {
  echo "ran $1"
  [[ $1 != "${STOPS:-}" ]]
  printf '@@test t\n%s 1\n1..1\n@@exit 0\n' "$([[ $1 == "${FAILS:-}" ]] && echo not ok || echo ok)" | tally "$1" t
}
END
sed -i '/^pattern=/r stand-in' scripts/check.sh
# shellcheck disable=SC2016 # The stand-in expands it.
echo '[[ $1 != "${FAILS:-}" ]] && echo "lint $*"' >scripts/lint.sh
sed -i '/^#/!d' .ci/passed

# gate ARGUMENT...: prints the status, and the suites that ran.
gate() {
  .ci/run "$@" >../log 2>&1
  echo "$? $(sed -n 's/^ran //p' ../log | LC_ALL=C sort | xargs)"
}
least='arm64-plain native power10'
check "with nothing recorded, all is run" equals "$(FAILS=install STOPS=papi-tests gate record)" \
  "1 arm64-plain arm64-special browsers cluster install native papi-tests power10 readers sanitizers toolchain windows-arm64 windows-x64"
check "with clang-tidy of every file" matches "$(cat ../log)" '^lint tidy$'
check "what failed or stopped is run again" equals "$(gate record)" "0 arm64-plain install native papi-tests power10"
git add --all
check "and then the gate is small, whatever git has staged" equals "$(gate)" "0 $least"
check "with no clang-tidy" lacks "$(cat ../log)" "lint tidy"
check "but with the includes" contains "$(cat ../log)" "lint includes"

echo >>tests/windows/wperf.c
check "a change adds its suites" equals "$(FAILS=tidy-folders gate record)" "1 $least windows-arm64 windows-x64"
echo >utils/new.cpp
check "which are then recorded" equals "$(gate)" "0 $least"
check "clang-tidy gets a new file's folder, and one that failed" matches "$(cat ../log)" '^lint tidy-folders tests/windows utils$'
check "all leaves nothing out" matches "$(gate all tests)" '^0 arm64-plain arm64-special browsers cluster install .* windows-x64$'
check "and a stage that did not run keeps its record" contains "$(.ci/run due)" "clang-tidy: tests/windows utils"
git rm -rqf tests/upstream
check "a path that is gone stops the gate" equals "$(gate)" "1 "
check "an unknown suite is refused" exits_with 2 ./setup.sh check native,nothing
finish
