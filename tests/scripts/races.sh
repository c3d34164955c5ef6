#!/bin/sh
# targets: sanitizers
# Threaded programs, with the libcountwise in TEST_SANITIZED, which has the thread sanitizer.
. "$TEST_SOURCE/scripts/lib.sh"
export PKG_CONFIG_PATH="$TEST_PREFIX/lib/pkgconfig" LD_LIBRARY_PATH="$TEST_SANITIZED"
# PAPI's own code is not instrumented, so the sanitizer does not see its locks.
export TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1'
export COUNTWISE_EVENTS=task-clock,page-faults COUNTWISE_OUTPUT=regions.json

# Without -rdynamic the library would not get the sanitizer's guards, and a static's first use would look like a race.
# shellcheck disable=SC2046 # The flags are several words.
check "the program builds" clang -g -rdynamic -fsanitize=thread -pthread "$TEST_SOURCE/clients/busy_threads.c" -o busy_threads \
  $(pkg-config --cflags --libs papi countwise)
check "it loads the instrumented library" contains "$(ldd ./busy_threads)" "$TEST_SANITIZED/libcountwise"
# The sanitizer's own memory needs fixed addresses, on kernels with much randomness. Some containers forbid that.
if setarch -R true 2>/dev/null; then run() { setarch -R ./busy_threads "$@"; }; else run() { ./busy_threads "$@"; }; fi

for armed in 0 1; do
  export COUNTWISE_KEEP_ARMED=$armed
  check "threads that look names up and count have no race, with COUNTWISE_KEEP_ARMED=$armed" run papi
  check "threads in regions have no race with a writer, with COUNTWISE_KEEP_ARMED=$armed" run regions
done
check "a planted race is caught inside the library" matches "$(run race 2>&1 | sed -n '/data race/,$p')" \
  '^ +#[0-9]+ countwise::EventSet::update'
finish
