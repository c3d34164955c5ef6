#!/bin/sh
# targets: native
# shellcheck disable=SC2016,SC2317 # Inner shells expand their own variables, and check calls the functions.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"

# The program's own clock is the truth. On a crowded machine a thread may also lose its CPU between two pieces of
# work, which that clock leaves out, so it may take another try.
computes_as_it_says() { patiently computes_once "$@"; }
computes_once() {
  said=$(countwise profile --json -o p.json -- "$@") || return
  echo "$said" >said
  within_percent "$(reading p.json compute_seconds)" "$(value_of "$said" worked)" 4 && adds_up p.json || return
  case $* in *reduction) result=57 ;; *even) result=24 ;; *pthreads) result=12 ;; *) result=15 ;; esac
  equals "$(value_of "$said" result)" "$result"
}

for mode in closing barrier dynamic tasks taskloop reduction critical lock nested-lock doacross; do
  check "libgomp: the wait of '$mode' is no work" computes_as_it_says team_work $mode
done
check "with libomp in its place" computes_as_it_says env LD_PRELOAD="$TEST_PREFIX/lib/countwise/libcountwise-profile.so:libomp.so.5" team_work barrier
clang -O2 -g -fopenmp -I"$TEST_PREFIX/include" "$TEST_SOURCE/clients/team_work.c" -o team_llvm -L"$TEST_PREFIX/lib" \
  -Wl,-rpath,"$TEST_PREFIX/lib" -lcountwise
for mode in closing barrier dynamic tasks taskloop reduction critical lock nested-lock doacross; do
  check "libomp: the wait of '$mode' is no work" computes_as_it_says ./team_llvm $mode
done
check "a script's main program is followed" computes_as_it_says sh -c 'for _ in $(seq 40); do ls >/dev/null; done; team_work closing; true'
check "the parallel region has its line" matches "$(items p.json parallel_regions)" '"file":"[^"]*team_work.c","line":[0-9]+,"calls":3'
check "imbalance and serial work are found" patiently eval 'computes_as_it_says team_work closing && equals "$(codes p.json)" "openmp-imbalance openmp-serial"'
check "and the efficiencies multiply out" near p.json parallel_efficiency "$(reading p.json openmp_serialisation) * $(reading p.json openmp_load_balance) * $(reading p.json openmp_scheduling)"
check "with no MPI its efficiencies are not 1" equals "$(field p.json mpi_load_balance status)" not-measured
check "even work gets neither" patiently eval 'computes_as_it_says team_work even && equals "$(codes p.json)" ""'

first_cpu=$(awk '/^Cpus_allowed_list/ { sub(/[-,].*/, "", $2); print $2 }' /proc/self/status)
check "two threads on one CPU are found" contains "$(countwise profile -- taskset -c "$first_cpu" team_work even 2>&1)" "2 threads on 1 CPU"
check "spinning is shown as such among the functions" matches "$(OMP_WAIT_POLICY=active countwise profile -F 997 -- team_work closing 2>&1)" '[0-9]% .*OpenMP waiting'

check "threads that are not OpenMP's are in the split" computes_as_it_says team_work pthreads
check "but have no efficiency" equals "$(field p.json parallel_efficiency status)" not-measured
OMP_TOOL_LIBRARIES=libabsent.so countwise profile --json -o p.json -- ./team_llvm closing >/dev/null
check "where another tool has the runtime, waiting is not measured" equals "$? $(reading p.json openmp_wait_seconds)" "3 null"

check "regions are gathered" computes_as_it_says team_work regions
check "and leave no file" test ! -e countwise-results
around=$(items p.json region_times | grep '"path":"around"')
check "one around the block covers the team" within_percent "$(member "$around" compute_seconds)" "$(value_of "$(cat said)" worked)" 4
check "one inside it is below that" matches "$(items p.json region_times)" '"path":"around/inside"'
check "the team's counts are the region's" within_percent "$(countwise profile --csv -e page-faults -- team_work counted 2>&1 |
  awk -F, '$1 == "page-faults" && /,around,/ { sum += $2 } END { print sum }')" 3000 3
COUNTWISE_OUTPUT=r.json COUNTWISE_EVENTS=page-faults team_work counted >/dev/null
check "without profile, such a region is not exact" contains "$(field r.json page-faults status) $(field r.json page-faults reason)" "estimated partial: other threads"

cat >streams.c <<'END'
#include <stdio.h>
int main(int count, char** arguments) {
  static char block[1 << 20], *text;
  size_t length;
  FILE* const stream = count > 1 ? fopen(arguments[1], "w") : open_memstream(&text, &length);
  for (int line = 0; line < 1000000 && count == 1; ++line) fprintf(stream, "%g\n", line / 7.0);
  for (int line = 0; line < 100 && count > 1; ++line) fwrite_unlocked(block, sizeof block, 1, stream);
  return fclose(stream);
}
END
cc -O2 streams.c -o streams
check "printing to memory is no I/O" matches "$(countwise profile -- ./streams 2>&1)" '^I/O +0\.000'
check "writing without the stream's lock is" matches "$(countwise profile -- ./streams written 2>&1)" '^I/O +[0-9.]+ +([5-9][0-9]|100)\.[0-9]%'
rm written
countwise profile --json -o p.json --timeout 2 -- spin_work hang
check "a program that is ended says where it was" matches "$(countwise report p.json)" 'It was in MPI_Wait when it ended, called from main at spin_work.c:'
check "a sleeper is idle" matches "$(countwise profile -- sleep 0.3 2>&1)" '^Idle +0\.[3-9]'
check "the command's status is kept" exits_with 7 countwise profile -- sh -c 'exit 7'
check "and its input and output" equals "$(echo words | countwise profile -o cat.cw -- cat)" words
check "its lowest free descriptor is the same" equals "$(countwise profile -o fd.cw -- perl -e 'open F, "/"; print fileno F')" "$(perl -e 'open F, "/"; print fileno F')"
check "a program that closes every descriptor still runs" equals "$(countwise profile -o closed.cw -- perl -MPOSIX -e '
  POSIX::close($_) for 3 .. 5000; open F, "<", "/etc/passwd"; POSIX::dup2(fileno F, $_) for 500 .. 520, 4090 .. 4100;
  select(undef, undef, undef, 0.01); sleep 0; sysread F, $text, 4; print $text')" root
countwise profile -o killed.cw -- sh -c 'exec timeout -s KILL 0.4 team_work closing'
check "a killed program has its time" matches "$(countwise report killed.cw)" '^Computing +0\.[0-9]*[1-9]'
echo 'int main(void) { return 0; }' >static.c && cc -static static.c -o static
countwise profile --json -o p.json -- ./static
check "a static program is not measured" equals "$? $(reading p.json compute_seconds) $(reading p.json parallel_efficiency)" "3 null null"
countwise profile --json -o p.json -- spin_work_static long
check "nor is a static MPI" contains "$? $(reading p.json mpi_seconds) $(field p.json mpi_seconds reason)" "3 null MPI is linked statically"
check "under a limit on file sizes the program runs" equals "$(ulimit -f 100 && countwise profile -- echo ran 2>/dev/null)" ran
check_unprivileged "an ordinary user gets the same" matches "$(as_ordinary_user countwise profile -- team_work closing 2>&1)" '^ +Load balance +0\.'
finish
