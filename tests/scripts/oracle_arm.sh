#!/bin/sh
# targets: arm64
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_oracle.sh
. "$TEST_SOURCE/scripts/lib_oracle.sh"

check_programs 1001 120
check_seed 90985 "a sampled event keeps the counter for cycles while few signals may wait"
finish
