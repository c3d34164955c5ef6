#!/bin/bash
# Usage: build.sh [TARGET] [--papi VERSION] [--prefix DIR]
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

target=native papi_version=$default_papi prefix=
while (($#)); do
  case $1 in
  --papi=* | --prefix=*) set -- "" "${1%%=*}" "${1#*=}" "${@:2}" ;;
  --papi) papi_version=${2:-} && { [[ $papi_version ]] || die "--papi needs a version."; } && shift ;;
  --prefix) prefix=${2:-} && { [[ $prefix ]] || die "--prefix needs a folder."; } && shift ;;
  -*) die "build has no option $1. Its options are --papi VERSION and --prefix DIR." ;;
  *) target=$1 ;;
  esac
  shift
done
[[ ${papi_checksums[$papi_version]:-} ]] ||
  die "setup.sh fetches PAPI ${!papi_checksums[*]}, not $papi_version. Give another to configure --with-papi-source."
load_target "$target"

folder=$top/build/$target
tree=$folder-papi-$papi_version
mkdir -p "$folder"
if [[ $prefix ]]; then
  prefix=$(realpath -m "$prefix")
  tree+=-elsewhere
elif [[ ${BUILD_LINKS:-} && -L $folder/prefix-tree && $(readlink "$folder/prefix-tree") != "$tree" ]]; then
  # The developer has another release of PAPI there.
  prefix=$folder/prefix-for-tests
else
  prefix=$folder/prefix
  # It holds one release of PAPI at a time.
  [[ $(readlink "$folder/prefix-tree") == "$tree" ]] || rm -rf "$prefix"
  ln -sfn "$tree" "$folder/prefix-tree"
fi
[[ $top$prefix != *[[:space:]]* ]] || die "make cannot work in a path with a space: see $top and $prefix."

need_packages "${packages[@]}"
use_ccache
build_target
ln -sfn "$tree" "$folder/${BUILD_LINKS:-latest}-tree"
ln -sfn "$prefix" "$folder/${BUILD_LINKS:-latest}-prefix"
say "countwise and PAPI $papi_version for $target are in $prefix"
