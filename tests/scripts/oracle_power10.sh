#!/bin/sh
# targets: power10
# guest: GUEST_QEMU=10
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_oracle.sh
. "$TEST_SOURCE/scripts/lib_oracle.sh"

check_programs 1 120
check_seed 30158 "multiplexed events share the one counter that a monitor leaves"
check_seed 30582 "an inherited one counts there, although the set's other events cannot"
check_seed 31494 "an event that would fit in every group needs only one descriptor"
check_seed 31436 "a whole CPU is counted on while its overflows wait"
check_seed 42017 "a worker handles the overflows of an earlier set of its own, which another thread starts"
check_seed 42322 "a set for a whole CPU takes an event whose counter the thread's attached set has"
check_seed 57711 "a set for one CPU stays with its thread, if no other set has used that CPU"
check_seed 59267 "a worker takes over an inherited set that has heirs"
finish
