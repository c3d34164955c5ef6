# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The unit tests under the address and undefined-behaviour sanitizers, and threaded programs under the thread
# sanitizer. These builds also stand for the oldest GCC that is supported, for clang and for the system's libpfm4.

gcc_suffix=
if command -v apt-cache >/dev/null; then
  need_packages "${build_packages[@]}" check libpfm4-dev clang libclang-rt-dev
  if apt-cache show g++-11 &>/dev/null; then need_packages g++-11; fi
fi
if command -v g++-11 >/dev/null; then gcc_suffix=-11; else say "GCC 11 is not available: using g++."; fi
[[ ${CI:-} != true ]] || join_libraries
release=$(papi_tarball "$default_papi")

# configure_sanitized SANITIZERS CC CXX: sets `sanitized` to the tree.
configure_sanitized() {
  sanitized=$top/build/sanitize-${1%%,*}
  configure_tree "$sanitized" --with-papi-source="$release" --disable-papi --disable-static \
    CC="$2" CXX="$3" CXXFLAGS="-O0 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=$1 -fno-sanitize-recover=all"
}

if [[ ! $pattern ]]; then
  configure_sanitized address,undefined "gcc$gcc_suffix" "g++$gcc_suffix"
  TEST_FEW_SEEDS=$((!${TEST_LONG:-0})) UBSAN_OPTIONS=print_stacktrace=1 run_unit_tests "$sanitized"
fi

# The native build's PAPI loads this libcountwise in place of its own.
configure_sanitized thread clang clang++
quiet_make -C "$sanitized" libcountwise.la >&2
bash "$top/scripts/build.sh" native
target=native
load_latest_build
target=sanitizers
TEST_SANITIZED=$sanitized/.libs run_scripts_here "$pattern"
