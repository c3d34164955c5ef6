#!/bin/sh
# targets: native
# What tools ask of the CPU component, besides counts.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

count='start loop=100000 stop'
# shellcheck disable=SC2086 # $count is several words.
for name in perf_event countwise; do
  check "it is found as $name, and takes that prefix" \
    matches "$(papi_steps by-name=$name add=$name:::perf::TASK-CLOCK $count 2>&1)" '^stop [1-9][0-9]*$'
done
check "only one component is called perf_event" equals "$(papi_component_avail | sed '/^Active/q' | grep -c '^Name: *perf_event ')" 1
check "choosing the time slice is refused" equals "$(papi_steps slice)" "slice failed -18"
check "asking a set for a CPU that it lacks is no crash" equals "$(papi_steps assign get-cpu say=alive)" alive
check "an unknown preset with a qualifier is an unknown name" equals "$(papi_steps add=PAPI_NO_SUCH:u)" "add failed -7"

out=$(PAPI_EVENTS=perf::TASK-CLOCK,perf::PAGE-FAULTZ papi_high_level 2>&1)
check "a name that the high-level API drops is reported" contains "$out" "leaves out perf::PAGE-FAULTZ"
check "its file names the component that tools expect" contains "$(cat papi_hl_output/*.json)" '"component":"perf_event"'
check "papi_hl_output_writer.py makes CPU time of it" contains \
  "$(python3 "$TEST_PREFIX/bin/papi_hl_output_writer.py" --source_dir papi_hl_output --type summary 2>&1)" "CPU time"

cat >user.csv <<'END'
CPU,perf
EVENT,same,NOT_DERIVED,perf::PAGE-FAULTS,LDESC,"Faults, by another name"
EVENT,broken,DERIVED_SUM,perf::PAGE-FAULTS,perf::TASK-CLOCK
EVENT,lost,NOT_DERIVED,perf::PAGE-FAULTZ
EVENT,sum,DERIVED_ADD,same,perf::MINOR-FAULTS
EVENT,first,DERIVED_CMPD,perf::TASK-CLOCK,perf::PAGE-FAULTS
EVENT,PAPI_MINE,DERIVED_INFIX,(N0+N1)*2,perf::PAGE-FAULTS,perf::MINOR-FAULTS
END
export PAPI_USER_EVENTS_FILE=user.csv
out=$(papi_steps add=same add=sum add=PAPI_MINE start fork exit stop info=sum info=first 2>errors)
faults=$(value_of "$out" stop)
check "user-defined events count beside bad lines" between "$faults" 1 1000
check "each by its formula" contains "$out" "stop $faults $((2 * faults)) $((4 * faults))"
check "and show their operands" contains "$out" "info 2 DERIVED_ADD perf::PAGE-FAULTS perf::MINOR-FAULTS"
check "a bad line is named with its file" contains "$(cat errors)" "user.csv, line 3: broken is left out"
check "so is one with an unknown operand" contains "$(cat errors)" "user.csv, line 4: lost is left out"
check "papi_avail lists them" matches "$(papi_avail 2>errors)" '^same .*Faults, by another name'
check "a compound event can overflow, as its information suggests" contains "$out" "info 2 DERIVED_CMPD"
finish
