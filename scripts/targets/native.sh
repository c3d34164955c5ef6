# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# This machine.
packages=("${build_packages[@]}" check libdw-dev)
tool_prefix=
# shellcheck source=scripts/linux.sh
source "$top/scripts/linux.sh"

# shellcheck disable=SC2119 # A native build needs no arguments for configure.
build_target() { build_for_linux; }

check_target() {
  [[ $1 ]] || run_unit_tests "$tree"
  local scripts
  scripts=$(scripts_for_target "$1")
  [[ ! $scripts =~ stat_mpi|job_folders|studies|walk_through ]] || need_packages openmpi-bin libopenmpi-dev
  [[ ! $scripts =~ pages ]] || need_packages chromium
  [[ ! $scripts =~ job_folders ]] || need_packages strace
  [[ ! $scripts =~ papi_identity|kernel_mix ]] || need_packages python3
  [[ ! $scripts =~ kernel_mix ]] || need_packages qemu-user g++-{aarch64,powerpc64le}-linux-gnu
  [[ ! $scripts =~ profile_ ]] || need_packages openmpi-bin libopenmpi-dev python3-mpi4py clang libomp-dev
  [[ ! $scripts =~ data_hosts ]] || need_packages openmpi-bin libjemalloc2
  build_test_programs
  PATH=$prefix/bin:$tree/clients/bin:$tree/guest-tools.d:$PATH run_scripts_here "$1"
}
