# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The scripts whose target is `toolchain`: they build with conda-forge's newest compilers and libraries.

need_packages git
target=toolchain
prefix=
TEST_PAPI=$(papi_tarball "$default_papi") TEST_JOBS=$jobs run_scripts_here "$pattern"
