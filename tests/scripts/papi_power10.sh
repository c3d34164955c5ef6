#!/bin/sh
# targets: power10
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

out=$(papi_steps add=PAPI_L2_DCM add=PAPI_TOT_INS add=PAPI_L1_DCM add=PAPI_TOT_CYC start loop=10000000 stop start descriptors stop)
check "instructions, cycles and two levels of misses fit" within_percent "$(value_of "$(echo "$out" | head -n 1)" stop 2)" 20000000 2
check "on all six counters" equals "$(value_of "$out" descriptors)" 6

out=$(papi_steps add=PAPI_L1_DCM add=PAPI_L2_DCM add=countwise:::PAPI_L2_DCM:status start stop)
check "two presets are exact through other encodings" equals "$out" "stop 0 0 0"
out=$(papi_steps add=PM_DATA_FROM_L1MISS add=PM_DATA_FROM_L2MISS add=PM_DATA_FROM_L3MISS \
  add=PM_DATA_FROM_L3MISS:status start stop)
check "so are three data sources" equals "$out" "stop 0 0 0 0"

out=$(papi_steps add=PM_L2_ST add=PM_L2_ST_HIT add=PM_INST_CMPL start loop=1000000 stop 2>errors)
check "two L2 banks are PAPI_ECNFLCT" contains "$out" "add failed -8"
check "the message names both" contains "$(cat errors)" "PM_L2_ST and PM_L2_ST_HIT"
check "and the selector" contains "$(cat errors)" "L2/L3 select"
check "the set is still usable" within_percent "$(value_of "$out" stop 2)" 2000000 2

out=$(papi_steps assign multiplex add=PM_FLOP_CMPL add=PM_INST_CMPL add=PM_CYC add=PM_FLOP_CMPL:status \
  add=PM_INST_CMPL:status add=PM_CYC:status start loop=1000 stop)
check "multiplexed events that fit are exact" matches "$out" '^stop 0 [1-9][0-9]{3,4} [1-9][0-9]{3,4} 0 0 0$'

out=$(papi_steps assign multiplex add=r100fe add=r10002 start loop=1000 stop 2>errors)
check "one value, and one -1" matches "$out" '^stop (-1 [1-9][0-9]+|[1-9][0-9]+ -1)$'
check "with the reason" contains "$(cat errors)" "before its first time slice"

out=$(papi_steps assign multiplex add=r100fe add=r10002 add=r100fe:coverage start loop=50000000 stop)
check "rotation estimates the first" within_percent "$(value_of "$out" stop 1)" 100000000 2
check "and the second" within_percent "$(value_of "$out" stop 2)" 100000000 2
check "each from half the time" within_percent "$(value_of "$out" stop 3)" 500000 10

out=$(papi_steps add=PAPI_FP_OPS add=countwise:::PAPI_FP_OPS:status start loop=50000000 stop)
check "PAPI_FP_OPS is an estimate, with no call to PAPI_set_multiplex" equals "$out" "stop 0 1"
out=$(papi_steps add=PAPI_TOT_INS add=PAPI_FP_OPS add=PAPI_TOT_INS:status start loop=500000 stop start loop=500000 stop 2>errors)
check "and leaves the set's other events exact" matches "$(echo "$out" | xargs)" '^(stop 10[0-9]{5} -1 0 ?){2}$'
check "or is refused, if they have its counter" contains "$(papi_steps add=PM_1FLOP_CMPL add=PAPI_FP_OPS 2>errors)" "add failed -8"

out=$(papi_steps steal=600f4 steal=500fa steal=100fe add=PAPI_TOT_INS add=PAPI_TOT_CYC start loop=10000000 stop)
check "other encodings get round held counters" within_percent "$(value_of "$out" stop 2)" 20000000 2

out=$(papi_steps assign worker=10000000 attach add=PAPI_TOT_INS add=PM_1FLOP_CMPL start steal=400f4 finish-worker stop stop 2>errors)
check "an attached set that lost its counters fails, though its process has ended" contains "$out" "stop failed -5"
check "and gives no count" contains "$out" "stop -1 -1"
out=$(papi_steps assign multiplex steal=400f4 add=PAPI_TOT_INS add=PM_1FLOP_CMPL start loop=10000000 stop 2>errors)
check "a multiplexed event whose only counter is held reads -1" equals "$(value_of "$out" stop 2)" -1
check "and the rest are counted" within_percent "$(value_of "$out" stop)" 20000000 2
out=$(papi_steps assign multiplex steal=400f4 add=PAPI_TOT_INS add=PM_1FLOP_CMPL release start loop=10000000 stop)
check "it counts if the counter is free by the start" matches "$out" '^stop 20[0-9]{6} 0$'

papi_native_avail >native
check "papi_native_avail lists 971 events" equals "$(grep -c '^| PM_' native)" 971
check "and no more than the component declares" between "$(papi_native_avail --noqual | sed -n 's/^Total events reported: //p')" 971 \
  "$(papi_component_avail | sed -n 's/.*Native: \([0-9]*\),.*/\1/p' | head -n 1)"
check "it says which counters an event can use" contains "$(papi_native_avail -e PM_1FLOP_CMPL)" "Counters: PMC4."
check "and the factor of a half-rate event" contains "$(papi_native_avail -e PM_L2_ST)" "Factor 2"
check "papi_avail has at least 42 presets" between "$(papi_avail -a | grep -c '^PAPI_.*0x8')" 42 128
check "and says that PAPI_FP_OPS is an estimate" contains "$(papi_avail -e PAPI_FP_OPS)" "An estimate"
check "papi_event_chooser finds company for a preset" contains "$(papi_event_chooser PRESET PAPI_L1_DCM 2>&1)" PAPI_L2_DCM
finish
