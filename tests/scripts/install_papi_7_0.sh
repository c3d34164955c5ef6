#!/bin/sh
# targets: install
# Built with PAPI 7.0.0, countwise replaces Debian 12's PAPI, and Power10 loses nothing.
. "$TEST_SOURCE/scripts/lib.sh"
. "$TEST_SOURCE/scripts/lib_examples.sh"
# In a copy, so that the developer's builds stay as they are.
unset BUILD_LINKS
top=$PWD/sources
prefixes=$PWD/prefixes
mkdir "$top"
tar -c -C "$TEST_SOURCE/.." --exclude=./build --exclude=./.git --format=posix . | tar -x -C "$top"

through_countwise() { LD_LIBRARY_PATH=$prefixes/native/lib "$@"; }

debian_client_counts() {
  gcc "$examples/count.c" -o count -lpapi &&
    contains "$(through_countwise ldd ./count)" "$prefixes/native/lib/libcountwise.so" &&
    counts_something through_countwise ./count
}

check "it builds" "$top/setup.sh" build --papi 7.0.0 --prefix "$prefixes/native"
check "the Fortran example runs" example_runs "$prefixes/native" f90
if /usr/bin/papi_version | grep -qF 7.0.; then
  check "Debian's papi_native_avail lists countwise's events" \
    contains "$(through_countwise /usr/bin/papi_native_avail)" "Nanoseconds that the task ran"
  check "a program linked against Debian's libpapi counts through countwise" debian_client_counts
else
  skip "it replaces the system's PAPI" "the system's PAPI is not 7.0"
fi

check "it builds for Power10" "$top/setup.sh" build power10 --papi 7.0.0 --prefix "$prefixes/power10"
mkdir job
powerpc64le-linux-gnu-gcc -x c - -o job/libpfm_events -I"$prefixes/power10/include" \
  -L"$prefixes/power10/lib" -lpfm <<'END'
#include <perfmon/pfmlib.h>
int main(void) {
  pfm_pmu_info_t pmu = {.size = sizeof pmu};
  return pfm_initialize() || pfm_get_pmu_info(PFM_PMU_POWER10, &pmu) || printf("libpfm4 %d\n", pmu.nevents) < 0;
}
END
"$top/setup.sh" guest power10 job 'libpfm_events; papi_avail -a; papi_native_avail --noqual' >guest.txt
check "its libpfm4 has 950 Power10 events" matches "$(cat guest.txt)" '^libpfm4 950$'
check "all 971 are listed" between "$(grep -cE '^\| ([a-z0-9]+:+)?PM_' guest.txt)" 971 2000
check "Power10 has at least 7.2.0's 41 presets" between "$(grep -cE '^PAPI_[A-Z0-9_]+ +0x' guest.txt)" 41 200
finish
