#!/bin/sh
# targets: power10
# Linux's own Power10 driver takes the marked events. QEMU schedules them, but marks no instruction.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_data.sh
. "$TEST_SOURCE/scripts/lib_data.sh"
chmod 777 .

# The loads and the stores need the same counter, so the run must last for several turns.
as_ordinary_user countwise record --data --csv -o d.csv sh -c 'data_objects && hot_spots 40' 2>notes
check "an ordinary user needs no options" equals $? 0
check "the driver takes and schedules the loads" contains "$(cat notes)" "mem-loads gave no samples."
check "and the stores" contains "$(cat notes)" "mem-stores gave no samples."
check "first touch stands in for them" has_object d.csv "$(site_of data_objects.c early)" heap 100
check "and the report says what that leaves open" contains "$(cat notes)" "They cannot tell"
for event in mem-loads mem-stores:1000 PM_MRK_INST_CMPL; do
  check "-e $event is taken" contains "$(as_ordinary_user countwise record --data -e $event data_objects 2>&1)" \
    "${event%:*} gave no samples."
done
finish
