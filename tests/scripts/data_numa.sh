#!/bin/sh
# targets: arm64
# guest: GUEST_NODES=2 GUEST_ICOUNT=off
# First touch on two NUMA nodes, of one CPU each.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_data.sh
. "$TEST_SOURCE/scripts/lib_data.sh"
chmod 777 .
site() { site_of data_numa.c "$1"; }
row_of() { grep " heap .*$(site "$1")" "$2"; }
# Linux would move the pages while they are being located.
[ ! -w /proc/sys/kernel/numa_balancing ] || echo 0 >/proc/sys/kernel/numa_balancing

as_ordinary_user countwise record --data data_numa 0 1 2>apart
check "an array that one thread fills is on its node" contains "$(row_of serial apart)" ' 0: 100% '
check "one that two threads fill is on both" matches "$(row_of parallel apart)" ' 0: (49|50|51)%, 1: (49|50|51)% '
found=$(grep 'first touched by one thread' apart)
check "the first is a finding" contains "$found" "$(site serial)"
check "with the line to make parallel" contains "$found" \
  "fill (data_numa.c:$(grep -n 'the first touch' "$TEST_SOURCE/clients/data_numa.c" | cut -d : -f 1))"
check "the second is none" lacks "$found" "$(site parallel)"
check "nor is one that only its own thread uses" lacks "$found" "$(site private)"

as_ordinary_user countwise record --data data_numa 1 1 2>together
check "threads on the other node have their pages there" contains "$(row_of serial together)" ' 1: 100% '
check "and on one node there is no finding" lacks "$(cat together)" 'first touched by one thread'
finish
