#!/bin/sh
# targets: install
# An unprivileged user installs from the tarball and from a clone, and uses the result with the sources gone.
. "$TEST_SOURCE/scripts/lib.sh"
. "$TEST_SOURCE/scripts/lib_examples.sh"
top=$(dirname "$TEST_SOURCE")
home=$PWD/home

# distcheck leaves its objects where the other user, who cannot read this one's ccache, finds them.
export CCACHE_REMOTE_STORAGE="file:$PWD/objects|umask=022" CCACHE_RESHARE=1
check "make distcheck" env -u COUNTWISE_TEST_DATA TEST_FEW_SEEDS=1 make -s -j"$TEST_JOBS" -C "$TEST_TREE" distcheck

mkdir -p "$home/.cache/countwise"
cp -R "$(dirname "$TEST_PAPI")" "$home/.cache/countwise"
cp "$TEST_PAPI" "$home/papi.tar.gz"
mv "$TEST_TREE"/countwise-*.tar.gz "$home/countwise.tar.gz"
cp -R "$examples" "$TEST_SOURCE"/scripts/lib*.sh "$home"
[ ! -e "$top/.git" ] || git clone --quiet --bare --no-hardlinks "$top" "$home/countwise.git"
chmod a+rx .
[ "$(id -u)" != 0 ] || chown -R nobody "$home"

as_user() {
  set -- env -u XDG_CACHE_HOME -u CCACHE_DIR HOME="$home" CCACHE_BASEDIR="$home" JOBS="$TEST_JOBS" \
    CCACHE_REMOTE_STORAGE="file:$PWD/objects|read-only" sh -ec "cd; . ./lib.sh; . ./lib_examples.sh; $1"
  if [ "$(id -u)" = 0 ]; then setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; else "$@"; fi
}

check_installation() {
  check "from the $1: the C example runs" as_user "examples=examples; example_runs $home/$1 c"
  check "from the $1: the Fortran example runs" as_user "examples=examples; example_runs $home/$1 f90"
  check "from the $1: countwise stat counts" as_user "$1/bin/countwise stat -e task-clock --json -o $1.json -- true
    contains \"\$(cat $1.json)\" exact"
}

[ "${CI:-}" != true ] || werror=--enable-werror
# With the flags of the native build it finds that one's objects. The long tests compile each file by itself.
flags="CFLAGS=-O2 CXXFLAGS=-O2 ${TEST_LONG:+--disable-unity-build}"
check "the tarball installs, with the system's libpfm4" as_user "mkdir -p unpacked/build/here
  tar -xf countwise.tar.gz -C unpacked --strip-components=1
  cd unpacked/build/here
  ../../configure --with-papi-source=$home/papi.tar.gz --with-system-libpfm4 --prefix=$home/tarball ${werror:-} \
    $flags
  make -j$TEST_JOBS
  make install
  rm -r $home/unpacked"
check "it has no libpfm4 of its own" test ! -e "$home/tarball/lib/libpfm.so"
check_installation tarball

# This system's package database knows none of RHEL's names, and its compiler none of RHEL's flags.
mkdir -p "$home/rpm/SOURCES"
cp "$home/papi.tar.gz" "$home/rpm/SOURCES/papi-7.2.0.tar.gz"
cp "$home/countwise.tar.gz" "$home/rpm/SOURCES/countwise-$(sed -n 's/^Version: *//p' "$top/packaging/countwise.spec").tar.gz"
[ "$(id -u)" != 0 ] || chown -R nobody "$home/rpm"
check "the RPM builds" as_user "rpmbuild --quiet --nodeps --define '_topdir $home/rpm' --define 'optflags -O2' \
  --define 'configure_options ${werror:-}' -tb rpm/SOURCES/countwise-*.tar.gz"
rpm=$(echo "$home"/rpm/RPMS/*/countwise-[0-9]*.rpm)
check "it has PAPI and the command" contains "$(rpm -qlp "$rpm" | xargs)" /opt/countwise/bin/papi_avail
check "and nothing that the system's PAPI has" equals "$(rpm -qlp "$rpm" | grep -vE '^/opt/countwise|/countwise|/\.build-id')" ""
check "nor does it pass for that" lacks "$(rpm -qp --provides "$rpm")" libpapi

if [ -e "$top/.git" ]; then
  check "a clone installs" as_user "git clone file://$home/countwise.git checkout
    checkout/setup.sh build --prefix $home/clone
    rm -rf checkout"
  check_installation clone
else
  skip "a clone installs" "these sources are not in git"
fi
finish
