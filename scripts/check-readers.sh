# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The scripts whose target is `readers`: they load each export in a program that others wrote.

install_trace_reader() {
  cp "$top"/tests/readers/package{,-lock}.json . && npm ci --ignore-scripts --no-audit --no-fund
}

need_packages python3-pandas python3-matplotlib golang-go openmpi-bin
command -v npm >/dev/null || need_packages npm
trace_reader=trace-reader-$(sha256sum <"$top/tests/readers/package-lock.json" | cut -c1-12)
cached "$trace_reader" install_trace_reader
bash "$top/scripts/build.sh" native
load_target native
load_latest_build
build_clients all
target=readers
PATH=$prefix/bin:$tree/clients/bin:$PATH TEST_NODE_MODULES=$cache/$trace_reader/node_modules run_scripts_here "$pattern"
