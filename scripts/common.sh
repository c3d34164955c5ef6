# shellcheck shell=bash
# What the scripts behind setup.sh share.
set -euo pipefail
shopt -s inherit_errexit nullglob

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/countwise
jobs=${JOBS:-$(nproc)}
# shellcheck disable=SC2034 # The scripts that source this one use it.
default_papi=7.2.0
# For autoreconf, ccache and every build for Linux.
build_packages=(autoconf automake libtool make pkgconf g++ gfortran perl ccache
  libhwloc-dev libfmt-dev nlohmann-json3-dev libcli11-dev)

# For cross-built code whose speed no test depends on. It compiles in a third of the time.
# shellcheck disable=SC2034
unoptimised_in_ci=$([[ ${CI:-} != true ]] || echo -O0)

say() { printf 'setup.sh: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 2
}

# load_target NAME: reads scripts/targets/NAME.sh, which lists the target's `packages` and defines
#   build_target    with papi_version, tree and prefix set
#   check_target    given a pattern for the names of tests
#   run_guest       given a folder and a command, if the target has a guest
load_target() {
  [[ $1 != */* && -f $top/scripts/targets/$1.sh ]] ||
    die "There is no target '$1'. Choose one of: $(basename -s .sh "$top"/scripts/targets/* | xargs)."
  target=$1
  # CI compiles native by folder, as users do. MinGW's linker takes minutes over a whole library in one object.
  [[ ${CI:-} != true ]] || case $target in
  native | windows-x64) unset UNITY ;;
  *) join_libraries ;;
  esac
  # shellcheck source=scripts/targets/native.sh
  source "$top/scripts/targets/$1.sh"
}

# Sets tree and prefix to those of the target's latest build. The tests have links of their own.
load_latest_build() {
  local link=$top/build/$target/${BUILD_LINKS:-latest}
  tree=$(readlink -e "$link-tree") && prefix=$(readlink -e "$link-prefix")
}

# need_packages PACKAGE...: installs the missing ones. Without apt, configure reports what is missing.
need_packages() (
  command -v apt-get >/dev/null || return 0
  mkdir -p "$cache"
  exec 9>"$cache/packages.lock"
  flock 9
  local missing as_root=(env DEBIAN_FRONTEND=noninteractive)
  mapfile -t missing < <(printf '%s\n' "$@" | grep -vxFf <(
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'))
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "Packages are missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get -qq update >&2 || say "Some package lists could not be updated."
  "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" \
    </dev/null >/dev/null 9>&-
)

# The page's linter, type checker and browser driver, at the versions of the lock file. A build needs none of them.
need_web_tools() {
  command -v npm >/dev/null || need_packages nodejs npm
  cmp -s "$top/web/package-lock.json" "$top/web/node_modules/installed.lock" || {
    (cd "$top/web" && npm ci --ignore-scripts --no-audit --no-fund >&2)
    cp "$top/web/package-lock.json" "$top/web/node_modules/installed.lock"
  }
}

# cached NAME COMMAND...: makes sure that $cache/NAME exists. COMMAND runs in an empty folder and fills it.
cached() {
  local entry=$cache/$1
  [[ ! -d $entry ]] || return 0
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -d $entry ]] || exit 0
    rm -rf "$entry.partial"
    mkdir "$entry.partial"
    cd "$entry.partial"
    "${@:2}" >&2
    mv "$entry.partial" "$entry"
  ) 9>"$entry.lock"
}

# Paths are hashed relative to the checkout, so that another checkout finds the same objects.
use_ccache() {
  PATH=/usr/lib/ccache:$PATH # on a bare machine the folder appears later
  # rpmbuild sets a locale of its own.
  export CCACHE_BASEDIR=$top CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=locale
}

# For a build from nothing, where there are few cores: see unity.mk.
join_libraries() { ((jobs > 4)) || export UNITY=library; }

# Before builds run side by side, since each would otherwise renew these files for itself.
make_configure() {
  [[ ! -f $top/configure || $(find "$top" -path "$top/build" -prune -o -newer "$top/Makefile.in" \
    \( -name '*.ac' -o -name '*.am' -o -name '*.mk' -o -name countwise.m4 \) -print -quit) ]] || return 0
  (cd "$top" && autoreconf --install 2>&1 | sed '/installing\|^libtoolize/d' >&2 && touch Makefile.in)
}

# configure_tree FOLDER ARGUMENT...: configures a folder in build/, afresh if the arguments changed.
# All are as deep as distcheck's, which therefore finds their objects in ccache.
configure_tree() {
  local folder=$1 arguments=("${@:2}")
  [[ ${CI:-} != true ]] || arguments+=(--enable-werror)
  make_configure
  [[ ! -f $folder/arguments || $(<"$folder/arguments") != "${arguments[*]}" ]] || return 0
  say "Configuring ${folder#"$top"/}"
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && ../../configure --quiet "${arguments[@]}")
  echo "${arguments[*]}" >"$folder/arguments"
}

quiet_make() { make --silent --no-print-directory -j"$jobs" "$@"; }

# shellcheck source=scripts/debian.sh
source "$top/scripts/debian.sh"
# shellcheck source=scripts/papi-releases.sh
source "$top/scripts/papi-releases.sh"
