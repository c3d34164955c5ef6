#!/bin/sh
# targets: toolchain
# A clone is built with conda-forge's newest compilers, with each library in a prefix that the compiler does not know.
# Every subcommand then runs from the installation, with the sources gone and nothing in the environment.
. "$TEST_SOURCE/scripts/lib.sh"
. "$TEST_SOURCE/scripts/lib_examples.sh"
top=$(dirname "$TEST_SOURCE")
here=$PWD

if ! command -v micromamba >/dev/null || [ ! -e "$top/.git" ]; then
  skip "a clone builds with the newest toolchain" "it needs micromamba, and sources that are in git"
  finish
fi

conda_prefix() { micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"; }
check "the compilers install" conda_prefix "$here/compilers" gcc gxx gfortran make pkg-config
check "the libraries install" conda_prefix "$here/libraries" libhwloc elfutils fmt cli11 nlohmann_json
echo "# $(cd compilers/conda-meta && echo gxx-*) $(cd libraries/conda-meta && echo libhwloc-* elfutils-* fmt-* cli11-*)" |
  sed -E 's/-[^- ]*\.json//g'

# pkg-config finds nothing of the system's, and so no Check.
with_toolchain() {
  env PATH="$here/compilers/bin:$PATH" PKG_CONFIG="$here/compilers/bin/pkg-config" PKG_CONFIG_LIBDIR=/nowhere \
    PKG_CONFIG_PATH="$here/libraries/lib/pkgconfig:$here/libraries/share/pkgconfig" \
    CCACHE_BASEDIR="$here" CCACHE_COMPILERCHECK=content "$@"
}
configure() {
  (cd build && with_toolchain ../clone/configure --with-papi-source="$TEST_PAPI" --prefix="$here/prefix" \
    CC=gcc CXX='ccache g++' CFLAGS=-O1 CXXFLAGS=-O0 --enable-werror "$@" 2>&1)
}
prepare() { git clone --quiet "file://$top" clone && mkdir build && cd clone && autoreconf --install; }
check "a clone is made" prepare

check "an hwloc that cannot be linked stops configure" contains "$(configure HWLOC_CFLAGS="-I$here/libraries/include" \
  HWLOC_LIBS=-lno-hwloc)" "hwloc is needed, but a program cannot be linked with -lno-hwloc"
check "configure says last that elfutils is left out, and why" contains \
  "$(configure ELFUTILS_CFLAGS="-I$here/libraries/include" ELFUTILS_LIBS=-lno-dw | tail -n 3)" \
  "elfutils is left out, since a program cannot be linked with -lno-dw"
summary=$(configure | tail -n 12)
check "its summary has what is on" matches "$summary" '^  elfutils: +on'
check "and what is off, with the reason" matches "$summary" '^  Unit tests: +off, since .*Check'

lacks_no_file() {
  with_toolchain make -s -C build dist && tar -tf build/countwise-*.tar.gz | cut -d / -f 2- | sort >packed || return
  equals "$(git -C clone ls-files | grep -v '^\.' | sort | comm -23 - packed)" ""
}
check "without Check, the tarball still has every file" lacks_no_file
check "it builds with no warning" with_toolchain make -s -k -j"$TEST_JOBS" -C build
check "and installs" with_toolchain make -s -C build install
[ -x prefix/bin/countwise ] || finish
rm -rf build clone

alone() { env -i PATH="$here/prefix/bin:/usr/bin:/bin" "$@" 2>&1; }
with_compilers() (PATH=$here/compilers/bin:$PATH && "$@")
check "the C example runs" with_compilers example_runs "$here/prefix" c
check "the Fortran example runs" with_compilers example_runs "$here/prefix" f90
check "so does the C example from the system's compiler" example_runs "$here/prefix" c
check "PAPI's utilities run" has_component alone papi_component_avail
compilers/bin/gcc -O2 -g -pthread "$TEST_SOURCE/clients/hot_spots.c" -o hot_spots

# Each subcommand does its main job, some on the files of others.
runs() {
  case $1 in
  list) contains "$(alone countwise list --machine power10 PAPI_TOT_INS)" PAPI_TOT_INS ;;
  plan) contains "$(alone countwise plan --machine power10 -e PAPI_TOT_INS,PAPI_L1_DCM)" PMC5 ;;
  topology) matches "$(alone countwise topology --json)" '"cpus"' ;;
  doctor) matches "$(alone countwise doctor)" '^ok +permission' ;;
  ceilings) matches "$(alone countwise ceilings)" '^memory +[0-9.,]+ +[0-9.,]+ +GB/s' ;;
  stat) matches "$(alone countwise stat -x, -e page-faults true)" '^[1-9][0-9]*,,page-faults' ;;
  record) matches "$(alone countwise record -g --folded ./hot_spots 100)" 'main;.*heavy [0-9]+$' ;;
  profile) contains "$(alone countwise profile --json -- ./hot_spots 100)" compute_seconds ;;
  report) alone countwise record -o run.cw ./hot_spots 100 && matches "$(alone countwise report run.cw)" 'hot_spots +heavy' ;;
  compare)
    for side in before after; do alone countwise stat -r 3 -o "$side.cw" -e page-faults true || return; done
    matches "$(alone countwise compare before.cw after.cw)" '^page-faults '
    ;;
  alternate) contains "$(alone countwise alternate --max-runs 2 -- true ::: true)" "2 runs" ;;
  scaling)
    for threads in 1 2; do alone OMP_NUM_THREADS="$threads" countwise stat -o "$threads.cw" ./hot_spots 50 || return; done
    contains "$(alone countwise scaling --json 1.cw 2.cw)" '"speedup"'
    ;;
  *) complain "This script does not know how to run it. Add a case." ;;
  esac
}
subcommands=$(alone countwise --help | awk '/^  [a-z]/ { print $1 }')
check "the help lists the subcommands" contains "$subcommands" compare
for subcommand in $subcommands; do
  check "countwise $subcommand has its help" contains "$(alone countwise "$subcommand" --help)" --output
  check "countwise $subcommand runs" runs "$subcommand"
done
finish
