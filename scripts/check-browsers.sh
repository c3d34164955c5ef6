# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The pages, in Chromium and Firefox.
load_target native
need_packages chromium firefox-esr openmpi-bin libopenmpi-dev
need_web_tools
bash "$top/scripts/build.sh" native
load_latest_build
build_test_programs
target=browsers
PATH=$prefix/bin:$tree/clients/bin:$tree/guest-tools.d:$PATH run_scripts_here "$pattern"
