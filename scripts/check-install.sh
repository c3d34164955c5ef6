# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The scripts whose target is `install`: they build and install countwise in other ways than setup.sh's default.

# Debian's lmod conflicts with environment-modules, so it is only unpacked.
unpack_lmod() { open_apt "$(dpkg --print-architecture)" deb "$host_suite" && download_alone lmod && unpack_downloads; }

need_packages git cmake environment-modules libpfm4-dev libpapi-dev papi-tools rpm cpio man-db \
  lua5.3 lua-filesystem lua-json lua-posix lua-term tcl
cached "lmod-$host_suite" unpack_lmod
bash "$top/scripts/build.sh" native
target=native
load_latest_build
target=install
TEST_TREE=$tree TEST_PAPI=$(papi_tarball "$default_papi") TEST_LMOD=$cache/lmod-$host_suite TEST_JOBS=$jobs \
  run_scripts_here "$pattern"
