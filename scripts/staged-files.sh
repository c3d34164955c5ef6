#!/bin/sh
# Usage: staged-files.sh install|uninstall STAGE FOLDER DESTINATION [FOLDER DESTINATION]...
# Copies the files under each STAGE/FOLDER to its DESTINATION, or removes them from there.
set -eu
action=$1 stage=$2
shift 2
while [ $# -gt 0 ]; do
  from=$stage/$1 to=$2
  shift 2
  if [ "$action" = install ]; then
    chmod -R a+rX "$from"
    umask 022
    mkdir -p "$to"
    # A running job keeps the old library, because it is replaced and not overwritten. No link may dangle
    # meanwhile: in a parallel make, libtool runs ldconfig on this folder, which removes such links.
    find "$from" -mindepth 1 -maxdepth 1 -type f -printf '%f\n' | while read -r file; do
      cp --preserve=timestamps "$from/$file" "$to/.staged.$$"
      mv -f "$to/.staged.$$" "$to/$file"
    done
    find "$from" -mindepth 1 -maxdepth 1 ! -type f -exec cp -RP --remove-destination --preserve=timestamps -t "$to" {} +
  else
    find "$from" ! -type d -printf '%P\n' | while read -r file; do rm -f "$to/$file"; done
  fi
done
