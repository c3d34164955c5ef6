#!/bin/bash
# Usage: guest.sh TARGET DIR 'COMMAND'
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

(($# == 3)) || die "guest takes a target, a folder and one quoted command: ./setup.sh guest power10 . 'papi_avail -a'"
[[ -d $2 ]] || die "$2 is not a folder."
load_target "$1"
declare -F run_guest >/dev/null || die "$target has no guest: run its programs directly."
! declare -F choose_kernel >/dev/null || choose_kernel # a wrong choice should not cost a build
if ! load_latest_build; then
  bash "$top/scripts/build.sh" "$target" >&2
  load_latest_build
fi
run_guest "$2" "$3"
