#!/bin/sh
# targets: arm64
# guest: GUEST_KERNEL=5.10 GUEST_TIMEOUT=7200
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_oracle.sh
. "$TEST_SOURCE/scripts/lib_oracle.sh"

check_programs 14001 2000
finish
