#!/bin/sh
# targets: native
# The commands of docs/walk-through.md, as they stand there.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"

mpirun() { shift && launch "$@"; }
mpicc() { mpicc.openmpi -Wall -Werror "$@"; }
# Status 3 is for the values that this machine lacks.
countwise() { command countwise "$@" || [ $? = 3 ]; }
export PKG_CONFIG_PATH="$TEST_PREFIX/lib/pkgconfig"
cp "$TEST_SOURCE/../examples/mpi/relax.c" .

# shellcheck disable=SC2016 # These are Markdown's fences.
commands=$(sed -n '/^```sh$/,/^```$/p' "$TEST_SOURCE/../docs/walk-through.md" | grep -v '^```')
# On lines of their own: the shell ignores set -e in a command that && or || follows.
output=$(
  set -e
  eval "$commands" 2>&1
  echo finished
)
check "every command runs" matches "$output" '^finished$'
check "the regions are a tree" matches "$output" '^  sweep +[0-9.]+% '
check "the page has the roofline" contains "$(cat relax.html)" '"roofline":{"cores":'
check "the profile names the caller" matches "$output" '% +sweep$'
check "the comparison has the region" matches "$output" '^Region sweep$'
finish
