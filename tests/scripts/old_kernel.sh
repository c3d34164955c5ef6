#!/bin/sh
# targets: arm64
# guest: GUEST_KERNEL=5.10
# Linux 5.10 is nearest to RHEL 9's. It keeps hardware and software events apart.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

for events in add=INST_RETIRED 'add=INST_RETIRED add=perf::PAGE-FAULTS' 'multiplex add=INST_RETIRED'; do
  # shellcheck disable=SC2086 # Several words.
  check "a thread starts and is counted under an inherited set: $events" \
    within_percent "$(value_of "$(papi_steps assign inherit $events start thread=10000000 stop 2>&1)" stop)" 20000000 3
done
check "thousands of switches are not taken for a loss" \
  matches "$(papi_steps assign inherit add=INST_RETIRED start sleeps=3000 stop 2>&1)" '^stop [0-9]+$'
for case in regions_in_step_with_the_round_add_up adds_do_not_sleep; do
  check "$(echo $case | tr _ ' ')" papi_hazards $case 'r8:u:k r40 r41 r42 r43 r44 r45 r46 r47 r48 r49 r4a'
done
steal='steal=8 steal=8 steal=8 steal=8 steal=8 steal=8'
# shellcheck disable=SC2086
check "a loss in a child is noticed" \
  contains "$(papi_steps assign inherit add=r8 start fork $steal loop=10000000 exit stop 2>errors)" "stop failed -5"
finish
