# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# What the Linux targets share.

# build_for_linux CONFIGURE-ARGUMENT...
build_for_linux() {
  local release
  release=$(papi_tarball "$papi_version")
  # install -C keeps an unchanged header's date, so that nothing compiled against it is rebuilt.
  configure_tree "$tree" --with-papi-source="$release" --prefix="$prefix" INSTALL="$(command -v install) -C" \
    CFLAGS="${CFLAGS:--O2}" CXXFLAGS="${CXXFLAGS:--O2}" "$@"
  quiet_make -C "$tree" >&2
  quiet_make -C "$tree" install >"$tree/install.log" 2>&1 || {
    cat "$tree/install.log" >&2
    return 1
  }
}

# build_clients GOAL...: compiles tests/clients and examples against the prefix, into $tree/clients/bin.
build_clients() (
  mkdir -p "$tree/clients"
  # Tests read their source, so their debug information must not name another checkout's folder.
  [[ $tool_prefix ]] || unset CCACHE_NOHASHDIR
  PKG_CONFIG_PATH=$prefix/lib/pkgconfig quiet_make -C "$tree/clients" -f "$top/tests/clients/clients.mk" \
    TOP="$top" TOOL_PREFIX="$tool_prefix" "$@"
)

build_test_programs() {
  quiet_make -C "$tree" guest-tools
  build_clients all
}
