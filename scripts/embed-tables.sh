#!/bin/sh
# Usage: embed-tables.sh LIBPFM-HEADERS CPU-FOLDER FILE...
# Prints the C++ source that holds each file's text under its base name, and each CPU's as cpus/MODEL.
set -eu
headers=$1
cpus=$2
shift 2

# embed NAME COMMAND...
embed() {
  printf '  if (name == "%s") return R"table(' "$1"
  shift
  "$@"
  echo ')table"sv;'
}

# The lines that tell the models apart, so that a program touches only its own CPU's file.
cpu_index() {
  (cd "$cpus" && LC_ALL=C awk -F '\t' '$1 == "ids" || $1 == "machine" { print FILENAME "\t" $0 }' ./* | cut -c 3-)
}

echo '#include "core/tables.hpp"'
echo 'namespace countwise {'
echo 'using namespace std::string_view_literals;'
echo 'std::string_view builtin_table(std::string_view name) {'
embed cpu-index cpu_index
for file in "$cpus"/*; do embed "cpus/${file##*/}" cat "$file"; done
for file; do embed "${file##*/}" cat "$file"; done
# libpfm4's Power and Arm events, which its builds for other CPUs leave out. A release may be older than a core.
awk -F '\t' '$1 == "libpfm" && NF == 3 { print $2, $3 }' "$cpus"/* | while read -r name header; do
  [ ! -f "$headers/$header" ] || embed "$name.tsv" awk -f "${0%/*}/libpfm-table.awk" "$headers/$header"
done
embed arm_architectural.tsv awk -v architectural=1 -f "${0%/*}/libpfm-table.awk" "$headers/arm_neoverse_n2_events.h"
echo '  return {};'
echo '}'
echo '}'
