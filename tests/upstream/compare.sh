#!/bin/sh
# Usage: compare.sh SECONDS TEST...
# Runs PAPI's own tests, in the guest, from a folder with ctests/ and ftests/. One that passes with the stock
# component must pass with countwise, and neither.txt lists those that the emulated CPU cannot pass at all. Their
# exit status is unreliable, so their output is read.
seconds=$1
shift

# passes TEST SETTING
passes() {
  (cd "${1%/*}" && COUNTWISE_DEFAULT=$2 PATH=.:$PATH timeout -s KILL "$seconds" "./${1#*/}" TESTS_QUIET) >"/tmp/output$2" 2>&1
  [ $? != 137 ] || echo "FAILED: stopped after $seconds s" >>"/tmp/output$2"
  grep -q PASSED "/tmp/output$2" && ! grep -q FAILED "/tmp/output$2"
}

count=0
for test; do
  if passes "$test" 1; then
    echo "ok $((count += 1)) - $test"
  elif passes "$test" 0; then
    echo "not ok $((count += 1)) - $test passes only with the stock component"
    tail -n 12 /tmp/output1 | sed 's/^/# /'
  elif grep -qx "$test" neither.txt; then
    echo "# $test passes with neither component"
  else
    echo "not ok $((count += 1)) - $test passes with neither component, and is not in neither.txt"
    cat /tmp/output1 /tmp/output0 | grep -E 'FAILED|SKIPPED' | sed 's/^/# /'
  fi
done
echo "1..$count"
