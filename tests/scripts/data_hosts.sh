#!/bin/sh
# targets: native
# record --data beside other allocators, threads, forks and ranks, and what report makes of it.
# shellcheck disable=SC2016 # The commands that are sampled expand their own variables.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_data.sh
. "$TEST_SOURCE/scripts/lib_data.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
# Notes go to standard error.
exec 2>>notes
early=$(site_of data_objects.c early)

for allocator in '' libjemalloc.so.2; do
  with=${allocator:-glibc}
  export LD_PRELOAD="$allocator"
  check "a program with threads and forks runs with $with" record_objects x.csv data_objects_cxx
  check "and computes the same" agree "$(cat x.csv.out)" "$(data_objects_cxx)"
  check "new has its line with $with" has_object x.csv "$(site_of data_objects_cxx.cpp raw)" heap 200
  check "and so has a vector" has_object x.csv "$(site_of data_objects_cxx.cpp cells)" heap 150
  check "no message is lost" lacks "$(cat x.csv.notes)" "records of blocks"
  check "the allocator's own mappings are not objects" lacks "$(cat x.csv)" ,mapping,
done
unset LD_PRELOAD

cat >host.c <<'END'
#include <dlfcn.h>
int main(void) {
  int (*run)(void) = dlerror() ? 0 : (int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "main");
  return run();
}
END
gcc host.c -o host -ldl
g++ -O2 -g -shared -fPIC -pthread "$TEST_SOURCE/clients/data_objects_cxx.cpp" -o plugin.so
check "a C program that loads C++ code later runs" record_objects x.csv ./host
check "and its new still throws" agree "$(cat x.csv.out)" "$(data_objects_cxx)"
check "and has its line" has_object x.csv "$(site_of data_objects_cxx.cpp raw)" heap 200

cat >own.cpp <<'END'
#include <cstdlib>
static int calls;
void* operator new[](std::size_t bytes) { return ++calls, calloc(1, bytes); }
extern "C" int main() { return new char[9] != nullptr && calls == 1 ? 7 : 0; }
END
g++ -shared -fPIC own.cpp -o plugin.so
check "its own new stays its own" exits_with 7 countwise record --data -e minor-faults ./host
g++ -O2 -g -pthread "$TEST_SOURCE/clients/data_objects_cxx.cpp" -Wl,--no-as-needed -l:libjemalloc.so.2 -o linked
record_objects x.csv ./linked
check "new has its line with an allocator that is linked" has_object x.csv "$(site_of data_objects_cxx.cpp raw)" heap 200

cat >odd.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
enum { page = 65536 };
static __thread char own[200 * page];
static void touch(volatile char* start, long pages) { while (pages-- > 0) start[pages * page + page / 2] = 1; }
static void* work(void* touches_own) { return touch(own, touches_own ? 200 : 0), NULL; }
static void level(long n) { char *line = malloc(64 * n), *square = malloc(n * n * 1024); touch(square, n * n / 64); }
int main(void) {
  level(8), level(128);
  char* first = malloc(100 * page);
  touch(first, 100);
  char* grown = realloc(first, 110 * page);
  if (fork() == 0) _exit(0);
  wait(NULL), touch(grown, 110);
  char* arena = aligned_alloc(page, 600 * page);
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes), pthread_attr_setstack(&attributes, arena + 300 * page, 300 * page);
  pthread_create(&thread, &attributes, work, NULL), pthread_join(thread, NULL);
  touch(arena, 300);
  pthread_attr_init(&attributes), pthread_attr_setstacksize(&attributes, 300 * page);
  pthread_create(&thread, &attributes, work, own), pthread_join(thread, NULL);
}
END
gcc -g -pthread odd.c -o odd
record_objects odd.csv ./odd
check "blocks whose order is in doubt get no one name" equals "$(column_of odd.csv odd.c:9 2)" "line or square"
check "realloc keeps the pages that were touched" between "$(column_of odd.csv odd.c:14 7)" 10 12
check "a block outlasts a stack inside it" between "$(column_of odd.csv odd.c:17 7)" 300 9999
check "thread-local data is not the stack's" between "0$(column_of odd.csv 'stack of thread 2' 7)" 0 50

echo 'char array[1 << 20]; int main(void) { return array[500000]++; }' | gcc -static -x c - -o fixed
record_objects s.csv ./fixed
check "a static program has its variables" equals "$(column_of s.csv array 4)" 1048576
check "and is said to have no heap objects" contains "$(cat s.csv.notes)" "its heap has no objects"
record_objects s.csv sh -c './fixed; true'
check "also inside a script" contains "$(cat s.csv.notes)" "its heap has no objects"
record_objects s.csv sh -c 'data_objects; exec data_objects'
check "which is not said of others" lacks "$(cat s.csv.notes)" "its heap has no objects"
check "a script's programs add up" has_object s.csv "$early" heap 200
check "a command keeps its status" exits_with 7 countwise record --data sh -c 'exit 7'

launch 2 countwise record --data -e minor-faults -o job data_objects
countwise report job --csv -o job.csv
check "a job's ranks add up" has_object job.csv "$early" heap 200
check "and so do their sizes" equals "$(column_of job.csv "$early" 4)" $((2 * 102 * 65536))
countwise report job --rank 1 --csv -o one.csv
check "one rank can be shown" has_object one.csv "$early" heap 100
for form in cw json; do
  countwise report job -o merged.$form
  check "a job that is merged as $form keeps its objects" agree "$(countwise report merged.$form --csv)" "$(cat job.csv)"
done
countwise record --data -e minor-faults -o one.json data_objects
check "JSON has the objects" matches "$(tr -d ' \n' <one.json)" \
  "\"objects\":.*\"name\":\"$early\",\"variable\":\"early\",\"kind\":\"heap\",[^}]*\"bytes\":6684672,[^}]*\"samples\":100,"
check "what was not measured is null" contains "$(cat one.json)" '"latency_share": null'
check "one process's JSON can be read again" contains "$(countwise report one.json)" "early ($early)"
check "the text says what page faults leave open" contains "$(countwise report job)" "They cannot tell"
countwise report job --function write_steps --csv -o cut.csv
check "a function's objects keep their shares of the whole" agree "$(column_of cut.csv "$early" 8)" "$(column_of job.csv "$early" 8)"
countwise report job --thread 1 --csv -o cut.csv
check "a thread's objects keep their sizes" agree "$(column_of cut.csv 'stack of thread 1' 4)" "$(column_of job.csv 'stack of thread 1' 4)"

# grid PAGES BLANK-LINES: each page of the block is touched once.
grid() {
  { echo '#include <stdlib.h>' && seq "$2" | tr -dc '\n' && cat; } >grid.c <<END
int main(void) {
  volatile char* grid = malloc(65536 * $1 + 1);
  volatile char* halo = malloc(65536 * 300 + 1);
  for (long page = 1; page <= $1; ++page) grid[page * 65536] = 1;
  for (long page = 1; page <= 300; ++page) halo[page * 65536] = 1;
}
END
  gcc -g grid.c -o grid && countwise record --data -e minor-faults -o "grid-$1.cw" ./grid
}
grid 100 1
grid 400 3
changes=$(countwise compare --csv grid-100.cw grid-400.cw | grep '^objects by first touches,')
check "objects are compared, though their lines have moved" matches "$changes" ',grid \(grid.c\),B,.*,300,[0-9.]+,worse,'
check "and one that is the same has not changed" matches "$changes" ',halo \(grid.c\),B,.*,0,[0-9.]+,noise,'
gcc grid.c -o grid && countwise record --data -e minor-faults -o unmoved.cw ./grid
sed -i 's/^int main(void) {/& free(malloc(1));/' grid.c
gcc grid.c -o grid && countwise record --data -e minor-faults -o moved.cw ./grid
check "nor has one whose address alone has moved" lacks "$(countwise compare --csv unmoved.cw moved.cw | grep '^objects')" ,worse,
countwise record -e minor-faults -o plain.cw ./grid
check "a side with no objects is named" contains "$(countwise compare plain.cw grid-400.cw)" "plain.cw has no data objects"

check "an event with no addresses is refused" contains "$(countwise record --data -e cpu-clock true 2>&1)" "no data addresses"
check "a running process is refused" exits_with 2 countwise record --data -p $$
check "call stacks are refused" exits_with 2 countwise record --data -g true
has_hardware_counters || check "an event that is not there is not measured" exits_with 3 countwise record --data -e cache-misses true
finish
