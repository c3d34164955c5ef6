# shellcheck shell=sh
# For the scripts that link the examples themselves.
examples=$TEST_SOURCE/../examples

# counts_something PROGRAM...: the examples print each event after its count.
counts_something() {
  counted=$("$@" 2>&1) || complain "$counted" "$* failed" || return
  matches "$counted" '[1-9][0-9]{3,} +(PAPI_TOT_INS|perf::TASK-CLOCK)'
}

# example_runs PREFIX c|f90 [static]: builds the example through pkg-config, and runs it.
example_runs() {
  case $2 in c) compiler=gcc ;; *) compiler='gfortran -cpp -ffree-line-length-none' ;; esac
  flags=$(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config ${3:+--static} --cflags --libs papi) || return
  # shellcheck disable=SC2086 # Both hold several words.
  $compiler ${3:+-static} "$examples/count.$2" -o count $flags && counts_something ./count
}

# has_component PAPI-COMPONENT-AVAIL...
has_component() { matches "$("$@" 2>&1 | sed -n '/^Active components/,$p')" '^Name: +perf_event +countwise: '; }
