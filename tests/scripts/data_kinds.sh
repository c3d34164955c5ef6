#!/bin/sh
# targets: native power10 arm64
# Each kind of object gets exactly its own first touches.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_data.sh
. "$TEST_SOURCE/scripts/lib_data.sh"
site() { site_of data_objects.c "$1"; }

check "a C program is recorded" record_objects c.csv data_objects
check "no fault is missing" equals "$(sed 1d c.csv | cut -d , -f 6 | sort -u)" exact
check "a block that was freed keeps its samples" has_object c.csv "$(site early)" heap 100
check "and the next at its address has its own" has_object c.csv "$(site late)" heap 90
check "realloc begins a block, and one that fails ends none" has_object c.csv "$(site grown)" heap 85
check "calloc" has_object c.csv "$(site zeroed)" heap 70
check "posix_memalign" has_object c.csv "$(site aligned)" heap 60
check "a wrapper of malloc is passed over" has_object c.csv "$(site wrapped)" heap 50
check "a mapping outlasts a hole in it" has_object c.csv "$(site mapped)" mapping 17
check "mremap" has_object c.csv "$(site moved)" mapping 25
check "a named block" has_object c.csv pressure pool 22
check "and the rest of its pool" has_object c.csv "$(site pool)" heap 15
check "a static array" has_object c.csv lookup static 40
check "a thread's stack" between "$(column_of c.csv 'stack of thread 1' 7)" 30 40
check "a child of a fork has its parent's blocks" has_object c.csv "$(site inherited)" heap 19
check "and does not add to their size" equals "$(column_of c.csv "$(site inherited)" 4)" $((22 * 65536))
check "what has no object is shown" equals "$(column_of c.csv '[no object]' 3)" none
check "the shares add up" between "$(awk -F , '{ all += $8 } END { print all }' c.csv)" 0.999 1.001
record_objects lines.csv --annotate data_objects
check "an object has the lines that touch it" matches "$(grep "^$(site early)," lines.csv)" \
  ",write_steps,.*data_objects.c,$(site faults | cut -d : -f 2),"
check "memset's faults go to the line that calls it" matches "$(cat lines.csv)" \
  ",heap,.*,main,.*data_objects.c,$(site "memset's" | cut -d : -f 2),"

check "a Fortran program is recorded" record_objects f.csv data_objects_fortran
check "a module's array" has_object f.csv data_objects_state::weights static 30
check "the first member of a common block" has_object f.csv '/halo/ left' static 20
check "and the second" has_object f.csv '/halo/ right' static 10
check "Fortran names a block" has_object f.csv velocity pool 15
# A guest does not have the sources where they were compiled.
if [ "$TEST_TARGET" = native ]; then
  check "C's variables have their names" equals \
    "$(for name in early grown aligned wrapped mapped; do column_of c.csv "$(site $name)" 2 && echo; done | xargs)" \
    'early grown aligned wrapped mapped'
  check "and so has each of one ALLOCATE" equals "$(awk -F , '$3 == "heap" && $7 > 30 { print $2, $7 }' f.csv | xargs)" \
    'density 80 energy 60 pool 35'
else
  check "ALLOCATE" equals "$(faults_of f.csv heap)" 140
fi

if [ -n "$(command -v planted_c)" ]; then
  check "the planted C program is recorded" record_objects p.csv planted_c
  check "with its counts" equals "$(faults_of p.csv heap), $(faults_of p.csv static)" '1024 512 256 128, 256'
  check "the planted Fortran program is recorded" record_objects p.csv planted_f90
  check "with its counts" equals "$(faults_of p.csv heap), $(faults_of p.csv static)" '1024 512 256 128, 256 64'
else
  skip "the planted programs have their counts" "no COUNTWISE_TEST_DATA"
fi
finish
