#!/bin/sh
# targets: native power10 arm64
# guest: GUEST_QEMU=10
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

# About 2,000 samples. A guest's step takes 3 ns.
if [ "$TEST_TARGET" = native ]; then steps=400 period=200000; else steps=75 period=100000; fi
take() { countwise record -o p.json -e cpu-clock -c $period "$@" 2>errors && countwise report --folded p.json >folded; }
# share PATTERN: the percentage of the samples whose folded stacks match.
share() { awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF } END { printf "%.1f\n", 100 * some / all }' folded; }
has_callers() {
  { between "$(share "^[^[].*$1.*often[^;]*;[^;]*leaf[^;]* [0-9]+$")" 87 93 &&
    between "$(share "^[^[].*$1.*seldom[^;]*;[^;]*leaf[^;]* [0-9]+$")" 7 13; } || complain "$(sort -t ' ' -k 2 -n folded | tail -n 20)"
}

take -g two_callers $steps
check "C: a leaf's callers are nine to one, in whole stacks" has_callers 'main;take_turns'
check "the text gives inclusive shares" matches "$(countwise report p.json)" '^ *0\.[0-9]% +(8[7-9]|9[0-3])\.[0-9]% .* often$'
check "and the hot function's callers" matches "$(countwise report p.json)" '^ *(8[7-9]|9[0-3])\.[0-9]% +(8[7-9]|9[0-3])\.[0-9]% {4}often$'
check "--callees goes down from the root" matches "$(countwise report --callees p.json)" '% +main$'
as_ordinary_user countwise record -g -o user.json -e cpu-clock -c $period two_callers $steps 2>errors
countwise report --folded user.json >folded
check_unprivileged "an ordinary user gets them too" has_callers 'main;take_turns'
take -g two_callers_cxx $steps
check "C++" has_callers 'main;grid::Solver::'
take -g two_callers_fortran $steps
check "Fortran" has_callers main
take -g two_callers_shared $steps
check "through a shared library" has_callers 'main;take_turns'
take --call-graph fp two_callers_fp $steps
check "by frame pointers, though the leaf has no frame" has_callers 'main;take_turns'
take -g two_callers $steps recursion
check "recursion keeps each level" has_callers 'main;descend;descend;descend;descend;descend;take_turns'
check "and is counted once" matches "$(countwise report --csv p.json)" ',descend,(1\.0|0\.9)'
take -g two_callers $steps inlined
check "an inlined function is a frame" has_callers 'main;wrapper;take_turns'
take -g two_callers $steps signal
check "a signal's frame is passed" has_callers 'main;.*signal.;handler;take_turns'
OMP_WAIT_POLICY=passive take -g two_callers $((steps / 2)) threads
check "OpenMP's outlined function is there in both threads" has_callers 'main._omp_fn.0;descend;take_turns'
check "each of which has half" equals "$(countwise report --threads p.json | grep -cE '^ *[45][0-9]\.[0-9]% +[0-9,]+ +two_callers [01]$')" 2
take --call-graph dwarf two_callers $((steps / 4)) deep
# Arm saves the return address below a frame's variables, so the copy reaches one caller more.
check "a stack too deep for its copy is marked" between "$(share '^.stack cut.;(main;)?large_frame;take_turns')" 95 100
check "and counted" matches "$(countwise report p.json)" 'could not be followed to their root'
countwise record -o p.json -e cpu-clock:400000 --call-graph dwarf,61440 two_callers $((steps / 4)) deep
countwise report --folded p.json >folded
check "until the copy is larger" between "$(share '^[^[].*main;large_frame;take_turns')" 95 100

for rank in 0 1; do COUNTWISE_RANK=$rank COUNTWISE_RANKS=2 countwise record -g -e cpu-clock:$period -o job two_callers $((steps / 2)); done
countwise report --folded job >folded
check "stacks merge over ranks" has_callers 'main;take_turns'
check "and each function keeps its least, mean and greatest" matches "$(countwise report job)" \
  '% +[0-9,]+( +[1-9][0-9,]*){3} +[01] +two_callers +leaf$'

two_callers 100000 &
running=$!
until grep -qs 'libc\.so' "/proc/$running/maps" && grep -qs two_callers "/proc/$running/comm"; do sleep 0.05; done
take -g -p $running --timeout "$([ "$TEST_TARGET" = native ] && echo 0.5 || echo 0.2)"
check "-p samples a running process" has_callers 'main;take_turns'
if [ "$(id -u)" = 0 ]; then
  take -g -a --timeout "$([ "$TEST_TARGET" = native ] && echo 0.5 || echo 0.1)"
  # Its share of the whole machine depends on what else runs.
  grep 'main;take_turns' folded >own && mv own folded
  check "-a finds it too" between "$(share 'main;take_turns;often;leaf')" 80 97
fi
kill $running
check "a method must be known" exits_with 2 countwise record --call-graph lbr true
countwise record -o flat.json true 2>errors
check "--folded needs stacks" contains "$(countwise report --folded flat.json 2>&1)" "record -g"
finish
