# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# PAPI's own ctests and ftests, in the Arm guest. The pattern "slow" picks those in tests/upstream/slow.txt, any
# other picks tests by name, and none picks the rest, or in `check long` all.
load_target arm64
bash "$top/scripts/build.sh" "$target"
load_latest_build
release=$tree/papi/src
job=$tree/upstream-job

build_upstream() {
  quiet_make -k -C "$release/$1" CFLAGS=-w ENABLE_FORTRAN=yes ENABLE_FORTRAN_TESTS=yes \
    LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib -pthread -ldl -lm" "${@:2}" >>"$tree/upstream.log" 2>&1
}

rm -rf "$job" "$tree/upstream.log"
mkdir -p "$job"
build_upstream testlib
build_upstream validation_tests {flops,instructions}_testcode.o busy_work.o display_error.o
build_upstream ctests all || die "PAPI's ctests did not build: see $tree/upstream.log."
build_upstream ftests all || die "PAPI's ftests did not build: see $tree/upstream.log."
mapfile -t programs < <(cd "$release" && find ctests ftests -maxdepth 1 -type f -executable ! -name '*.*' | sort)
(cd "$release" && cp --parents "${programs[@]}" "$job")
cp "$top"/tests/upstream/{compare.sh,neither.txt} "$job"

# PAPI's own list of what is no test: helpers, and programs that never end.
runnable=$(printf '%s\n' "${programs[@]}" | grep -vxFf "$release/run_tests_exclude.txt")
case $pattern in
'') if [[ ${TEST_LONG:-} ]]; then chosen=$runnable; else chosen=$(grep -vxFf "$top/tests/upstream/slow.txt" <<<"$runnable"); fi ;;
slow) chosen=$(grep -xFf "$top/tests/upstream/slow.txt" <<<"$runnable") ;;
*) chosen=$(grep -E "$pattern" <<<"$runnable") ;;
esac
# Many of them spin for some seconds, which is cheaper where an instruction takes 8 ns.
{ GUEST_ICOUNT=3 GUEST_TIMEOUT=7200 bash "$top/scripts/guest.sh" "$target" "$job" \
  "echo @@test papi-tests; sh compare.sh 900 $(xargs <<<"$chosen"); echo @@exit 0" || true; } |
  tee "$tree/upstream-results.log" | tally "$target" papi-tests
