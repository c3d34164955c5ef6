#!/bin/sh
# targets: native
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

sed -n 's/^| \([^|]*\) |.*/\1/p' "$TEST_SOURCE/../docs/papi.md" >documented
check "the oracle has rows" between "$(oracle --rows | wc -l)" 20 48
check "and docs/papi.md has each of them" equals "$(oracle --rows | grep -vxFf documented)" ""
finish
