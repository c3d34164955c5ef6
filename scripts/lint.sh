#!/bin/bash
# Usage: lint.sh format | tidy | shellcheck [FILE...]
#        lint.sh tidy-folders FOLDER...
#        lint.sh includes | web
# Checks the named files, the files that are directly in the named folders, or all that git knows.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$top"
named=() folders=()
if [[ ${1:-} == tidy-folders ]]; then folders=("${@:2}"); else named=("${@:2}"); fi
[[ ${CI:-} != true || ${1:-} == tidy-folders ]] || join_libraries

files() {
  if ((${#named[@]})); then printf '%s\0' "${named[@]}"; else git ls-files -z -co --exclude-standard "$@"; fi
}

# tidy_file FILE. A file is not checked again while it, its headers and the checks stay as they passed.
tidy_file() {
  local flags=(-Wall -Wextra -Isrc/api -isystem "$papi" -isystem "$papi/libpfm4/include") passed
  case $1 in
  preload/data/* | src/api/*.c) flags+=(-Isrc) ;;
  preload/profile/*) flags+=(-Isrc -D_GNU_SOURCE) ;;
  src/collect/preload_linux.cpp) flags+=('-DPRELOAD_FOLDER="."' '-DCOMMAND_FOLDER="."') ;;
  examples/mpi/* | tests/parallel/* | tests/cluster/* | tests/bench/mpi_call_cost.c)
    flags+=(-D_GNU_SOURCE -isystem "$(mpicc.openmpi --showme:incdirs | cut -d ' ' -f 1)")
    ;;
  tests/windows/driver_double.c) ;;
  *_windows.c | *_windows.cpp | components/countwise/windows/* | tests/windows/*)
    # This system's folders come last, for fmt and hwloc.
    flags+=(--target=x86_64-w64-mingw32 -idirafter /usr/include -idirafter "/usr/include/$(gcc -dumpmachine)")
    [[ $1 == *.c ]] || flags+=(-nostdinc++ -isystem "$mingw_cxx" -isystem "$mingw_cxx/x86_64-w64-mingw32")
    ;;
  esac
  case $1 in
  components/countwise/windows/*) flags+=("-I${1%/*}" -include posix.h '-DOSLOCK="windows-lock.h"'
    '-DOSCONTEXT="windows-context.h"' -DPAPI_NUM_COMP=1 -DPAPI_NO_MEMORY_MANAGEMENT) ;;
  components/*) flags+=('-DOSLOCK="linux-lock.h"' '-DOSCONTEXT="linux-context.h"' -D_GNU_SOURCE -DPAPI_NUM_COMP=4
    '-DPEINCLUDE="perfmon/perf_event.h"') ;;
  *.cpp) flags+=(-std=c++20 -I. -Isrc -Itests -Iutils '-DSOURCE_DIR="."' '-DCOUNTWISE_DATA_DIR="."'
    '-DPACKAGE_VERSION="0"') ;;
  esac
  passed=$cache/tidy/$({
    clang-tidy --version
    echo "${flags[*]}"
    git ls-files -z '*.clang-tidy' | xargs -0 cat
    clang -E -frewrite-includes "${flags[@]}" "$1" 2>&1
  } | sha256sum | cut -d ' ' -f 1)
  [[ -e $passed ]] || { clang-tidy --quiet "$1" -- "${flags[@]}" 2> >(grep -v ' generated\.$' >&2) && : >"$passed"; }
}

prepare_tidy() {
  need_packages "${build_packages[@]}" git check clang clang-tidy libomp-dev libdw-dev libopenmpi-dev \
    g++-mingw-w64-x86-64-posix
  # The adapter includes headers that PAPI's configure writes.
  release=$(papi_tarball "$default_papi")
  configure_tree "$top/build/lint" --with-papi-source="$release"
  quiet_make -C build/lint papi/configure.stamp
}

# Most of clang-tidy's time goes to the system's headers, so it takes the unity build's files, and then the rest.
files_for_tidy() {
  local units unit folder chosen=('*.cpp' '*.c')
  mapfile -t units < <(quiet_make -C build/lint list-units | sed 's|^|build/lint/|')
  if ((${#named[@]})); then files; else
    ((${#folders[@]} == 0)) || chosen=()
    for folder in "${folders[@]}"; do chosen+=(":(glob)$folder/*.cpp" ":(glob)$folder/*.c"); done
    for unit in "${units[@]}"; do
      if grep -qxFf <(git ls-files -co --exclude-standard "${chosen[@]}") <(sources_of "$unit"); then printf '%s\0' "$unit"; fi
    done
    # The test module needs a kernel's headers.
    files "${chosen[@]}" ':!tests/kernel' | { grep -zvxFf <(sources_of "${units[@]}") || true; }
  fi
}

sources_of() { sed -n 's/^#include "\(.*\)".*/\1/p' "$@"; }

case ${1:-} in
prepare-tidy) prepare_tidy ;;
format)
  need_packages git clang-format
  files '*.[ch]' '*.[ch]pp' | xargs -0 clang-format --dry-run -Werror
  ;;
tidy | tidy-folders)
  prepare_tidy
  mkdir -p "$cache/tidy"
  mingw_cxx=$(x86_64-w64-mingw32-g++-posix -print-file-name=include/c++)
  export mingw_cxx
  export -f tidy_file
  # shellcheck disable=SC2016 # The inner shell expands it.
  files_for_tidy | papi=build/lint/papi/src cache=$cache xargs -0 -r -n 1 -P "$jobs" bash -c 'tidy_file "$0"'
  ;;
includes)
  need_packages git
  files {src,utils,components}/'*.'{'[ch]','[ch]pp'} | xargs -0 awk -f scripts/includes.awk docs/architecture.md
  ;;
shellcheck)
  need_packages git shellcheck
  files '*.sh' '*.bash' .ci/{run,fingerprints,time} packaging/countwise-fetch-events.in | xargs -0 shellcheck
  ;;
web)
  need_web_tools
  cd web
  node_modules/.bin/biome ci --error-on-warnings --colors=off
  node_modules/.bin/tsc
  # The libraries that the page embeds are those of the lock file.
  for file in preact/{dist/preact.min.js,hooks/dist/hooks.umd.js} uplot/dist/uPlot.{iife.min.js,min.css}; do
    cmp "node_modules/$file" "vendor/${file##*/}"
  done
  # Joined into one module, no two of them may declare the same name.
  sh ../scripts/embed-page.sh . script | node --input-type=module --check
  ;;
*) die "Name one of format, includes, tidy, shellcheck and web." ;;
esac
