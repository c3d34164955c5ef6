# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# Cross-builds for a Windows target, and runs it under Wine with a double of the WindowsPerf driver.
# A target sets triplet, wine, wineserver and wine_name, and defines
#   prepare_compiler   sets the array `toolchain` to configure's CC=... and so on
#   prepare_wine       makes $wine runnable
#   build_double       compiles the driver's double to the given file

windows_packages=(autoconf automake libtool make pkgconf g++ perl ccache bzip2 zip
  libfmt-dev nlohmann-json3-dev libcli11-dev)
hwloc_version=2.9.0
hwloc_checksum=b3fb1a43a14d8fbcd8e976de5ede2ea7ce1d768ed173adb33c7ceaaf098dc970
hwloc_source=hwloc-$hwloc_version
hwloc_name=$hwloc_source-$triplet
double_sources=("$top"/tests/windows/{driver_double,wine_driver}.c)

# write_script FILE LINE
write_script() {
  printf '#!/bin/sh\n%s\n' "$2" >"$1"
  chmod +x "$1"
}

download_hwloc() {
  say "Fetching hwloc $hwloc_version"
  open_apt "$(dpkg --print-architecture)" deb-src bookworm
  (cd apt && private_apt source --tar-only hwloc)
  mv "apt/hwloc_$hwloc_version.orig.tar.bz2" hwloc.tar.bz2
  sha256sum --check --quiet <<<"$hwloc_checksum hwloc.tar.bz2"
  rm -rf apt
}

build_hwloc() {
  say "Building hwloc for $target"
  mkdir source
  tar -x -C source --strip-components=1 -f "$cache/$hwloc_source/hwloc.tar.bz2"
  (
    cd source
    ./configure --host="$triplet" --build="$(gcc -dumpmachine)" --prefix=/ --enable-static --disable-shared \
      --disable-{io,libxml2,cairo,cpuid,plugin-dlopen,plugin-ltdl,dependency-tracking} PKG_CONFIG=false \
      "${toolchain[@]}" CFLAGS=-O1 &&
      quiet_make -C hwloc install DESTDIR="$OLDPWD" && quiet_make -C include install DESTDIR="$OLDPWD" &&
      quiet_make install-hwlocpkgconfigDATA DESTDIR="$OLDPWD"
  ) >log 2>&1 || {
    tail -n 40 log
    return 1
  }
  cp source/COPYING .
  rm -rf source log lib/*.la
}

# The header-only libraries, without the rest of this system's headers.
link_headers() {
  mkdir -p "$1"
  ln -sfn /usr/include/{fmt,nlohmann,CLI} "$1"
}

pack_zip() {
  local zip=$top/build/$target/countwise-$target.zip licenses=$prefix/share/licenses package
  mkdir -p "$licenses"
  cp "$top/LICENSE" "$licenses/countwise.txt"
  cp "$cache/$hwloc_name/COPYING" "$licenses/hwloc.txt"
  tar -xOf "$1" --wildcards --no-wildcards-match-slash '*/LICENSE.txt' >"$licenses/papi.txt"
  tar -xOf "$1" --wildcards --no-wildcards-match-slash '*/src/libpfm4/COPYING' >"$licenses/libpfm4.txt"
  for package in libfmt-dev nlohmann-json3-dev libcli11-dev; do
    [[ ! -f /usr/share/doc/$package/copyright ]] || cp "/usr/share/doc/$package/copyright" "$licenses/${package%-dev}.txt"
  done
  cp "$top/docs/windows.md" "$prefix/README.md"
  rm -f "$zip"
  (cd "$prefix" && zip -q -r -1 "$zip" README.md bin include lib/*.{a,lib} share/licenses)
  say "The zip for Windows is $zip"
}

build_target() {
  local release headers=$top/build/$target/headers hwloc=$cache/$hwloc_name
  release=$(papi_tarball "$papi_version")
  prepare_compiler
  cached "$hwloc_source" download_hwloc
  cached "$hwloc_name" build_hwloc
  link_headers "$headers"
  # A read waits for the driver, so more optimisation would only make the build longer.
  configure_tree "$tree" --host="$triplet" --build="$(gcc -dumpmachine)" --disable-shared \
    --with-papi-source="$release" --prefix="$prefix" INSTALL="$(command -v install) -C" "${toolchain[@]}" \
    PKG_CONFIG="$(command -v pkg-config)" PKG_CONFIG_LIBDIR="$hwloc/lib/pkgconfig" \
    HWLOC_CFLAGS="-isystem $hwloc/include" HWLOC_LIBS="-L$hwloc/lib -lhwloc" \
    CPPFLAGS="-g0 -isystem $headers" CFLAGS="${CFLAGS:--O1}" CXXFLAGS="${CXXFLAGS:-${unoptimised_in_ci:--O1}}"
  quiet_make -C "$tree" >&2
  quiet_make -C "$tree" install >"$tree/install.log" 2>&1 || {
    cat "$tree/install.log" >&2
    return 1
  }
  pack_zip "$release"
}

stop_wine() {
  "$wineserver" --kill 2>/dev/null || true
  "$wineserver" --wait
}

# Makes the Wine prefix, with the double installed and without the services that only slow its start.
make_wine_prefix() {
  say "Setting up Wine for $target"
  export WINEPREFIX=$PWD
  trap stop_wine EXIT
  "$wine" wineboot --init
  cp "$tree/wine/"{wperf-double.exe,double.sys} "$top/tests/windows/double.inf" drive_c
  (cd drive_c && "$wine" wperf-double.exe install)
  stop_wine
  trap - EXIT
}

# in_wine COMMAND...: runs a command of this system while Wine is up, in the empty folder C:\job.
in_wine() (
  prepare_compiler
  prepare_wine
  quiet_make -C "$tree" wine-clients >&2
  [[ $tree/wine/double.sys -nt $(find "$top/tests/windows" -name '*.[ch]' -printf '%T@ %p\n' | sort -n | sed -n '$s/^[^ ]* //p') ]] ||
    build_double "$tree/wine/double.sys" >&2
  unset DISPLAY WAYLAND_DISPLAY
  export WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
  cached "$wine_name" make_wine_prefix
  export WINEPREFIX=$cache/$wine_name WINEPATH='C:\countwise\bin' WINE=$wine
  # The prefix has one driver, and the driver one lock.
  exec 9>"$WINEPREFIX.lock"
  flock 9
  local drive=$WINEPREFIX/drive_c
  stop_wine
  trap 'stop_wine; chmod -R u+w "$drive/job"; rm -rf "$drive"/{job,countwise}' EXIT
  rm -rf "$drive"/{job,countwise}
  mkdir "$drive"/{job,countwise}
  cp -R "$prefix/bin" "$drive/countwise"
  cp "$tree"/wine/*.{exe,pdb} "$drive/countwise/bin"
  cp "$tree/wine/double.sys" "$drive/windows/system32/drivers"
  cd "$drive/job" || exit
  # Started apart, so that Wine's services hold neither the command's output nor the lock open.
  { "$wineserver" --persistent && "$wine" wperf-double wait; } </dev/null >"$tree/wine/log" 2>&1 9>&- ||
    die "Wine did not start with the driver's double: see $tree/wine/log."
  "$@" 9>&-
)

run_command_in_copy() {
  if [[ $1 -ef $top ]]; then
    tar -c -C "$1" --exclude=./build --exclude=./.git . | tar -x
  else
    cp -a "$1/." .
  fi
  WPERF_DOUBLE_COMMAND=$2 timeout --foreground "${GUEST_TIMEOUT:-600}" "$wine" wperf-double shell
}

run_guest() { in_wine run_command_in_copy "$(realpath "$1")" "$2"; }

run_scripts() {
  TEST_SCRATCH=$PWD TEST_SOURCE=$top/tests TEST_PREFIX=$prefix TEST_TARGET=$target \
    TEST_ZIP=$top/build/$target/countwise-$target.zip \
    timeout --foreground "${GUEST_TIMEOUT:-900}" sh "$top/scripts/run-scripts.sh" "$@" || true
}

check_target() {
  local names
  mapfile -t names < <(scripts_for_target "$1")
  ((${#names[@]})) || return 0
  in_wine run_scripts "${names[@]}" | SKIPS_FAIL=${CI:-} tally "$target" "${names[@]}"
}
