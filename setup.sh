#!/bin/bash
# Installs what is missing, then builds, tests or runs countwise. docs/install.md has the details.
set -eu

usage() {
  cat <<'END'
Usage: ./setup.sh demo                      build, count a C and a Fortran example, and profile an MPI job
       ./setup.sh check [TARGET [PATTERN]]  run the tests, on every target unless one is named
       ./setup.sh check TARGET,TARGET...    run the tests of several, two at a time
       ./setup.sh check long                run the exhaustive tests, which take hours
       ./setup.sh build [TARGET] [--papi VERSION] [--prefix DIR]
                                            install countwise and its PAPI in build/TARGET/prefix
       ./setup.sh guest TARGET DIR 'COMMAND'
                                            run COMMAND in a copy of DIR on an emulated TARGET
       ./setup.sh bench [TARGET]            compare the cost of PAPI calls with the stock component
END
  echo "Targets: $(basename -s .sh "$scripts"/targets/* | xargs)."
  echo "check also takes sanitizers, browsers, install, cluster, toolchain, papi-tests, and arm64's two parts:"
  echo "arm64-plain and arm64-special."
}

scripts=$(dirname "$(readlink -f "$0")")/scripts
case ${1:-} in
demo | check | build | guest | bench) exec bash "$scripts/$1.sh" "${@:2}" ;;
help | -h | --help) usage ;;
*)
  usage >&2
  exit 2
  ;;
esac
