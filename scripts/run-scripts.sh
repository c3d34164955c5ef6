#!/bin/sh
# Usage: run-scripts.sh NAME...
# Runs each $TEST_SOURCE/scripts/NAME.sh in a scratch folder, and frames its output for tally.awk.
# TEST_LIMIT is a command that limits a script's time. A guest has none, as it would disturb the counts.
for name; do
  scratch=$(mktemp -d -p "${TEST_SCRATCH:-${TMPDIR:-/tmp}}") || exit
  # For as_ordinary_user.
  [ "$(id -u)" != 0 ] || { chgrp 65534 "$scratch" && chmod g+rwx "$scratch"; } || exit
  echo "@@test $name"
  (cd "$scratch" && $TEST_LIMIT sh "$TEST_SOURCE/scripts/$name.sh" </dev/null 2>&1)
  printf '\n@@exit %d\n' $?
  rm -rf "$scratch"
done
