#!/bin/sh
# targets: native
# The commands of the README and of the manual's tasks, as they stand there: each "$" line of a console block.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

top=$TEST_SOURCE/..
cp -R "$top/examples" . && chmod -R u+w examples
# Less work, but enough for its loop to have most of the samples.
sed -i 's/ITERATIONS = [0-9]*/ITERATIONS = 400/' examples/mpi/mandelbrot.c

# Programs and not functions, since countwise starts the launcher itself.
mkdir bin
cat >bin/mpirun <<'END'
#!/bin/sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
shift && launch "$@"
END
printf '#!/bin/sh\nexec mpicc.openmpi -Wall -Werror "$@"\n' >bin/mpicc
chmod +x bin/*
export PATH="$PWD/bin:$PATH" PKG_CONFIG_PATH="$TEST_PREFIX/lib/pkgconfig"

# Some statuses depend on the machine: whether it has counters, and how busy it is.
is_expected() {
  case "$1 $2" in
  '0 '* | [13]' '*--fail-above* | '3 countwise doctor' | '3 countwise ceilings '* | '3 '*overview*) ;;
  *) complain "$(cat output)" "the status was $1" ;;
  esac
}

# run_page PAGE: leaves what its commands printed in $printed. A command that an earlier page had is not run again.
run_page() {
  # shellcheck disable=SC2016 # These are Markdown's fences.
  sed -n '/^```console$/,/^```$/s/^\$ //p' "$top/$1" >commands
  check "$1 has commands" test -s commands
  printed=
  while IFS= read -r line <&3; do
    grep -sqxF -e "$line" finished && continue
    printf '%s\n' "$line" >>finished
    eval "$line" >output 2>&1 3<&-
    check "$1: $line" is_expected $? "$line"
    printed="$printed
$(cat output)"
  done 3<commands
}

run_page docs/walk-through.md
check "the profile names the call" matches "$printed" '^MPI_Allreduce .* mandelbrot.c:47 in main$'
check "the report has the source lines" matches "$printed" 'mandelbrot.c:1[4-8]  '
check "the comparison has the load balance" matches "$printed" '^mpi_load_balance '
check "the regions are a tree" matches "$printed" '^  sweep +[0-9.]+% '
check "the page has the roofline" contains "$(cat relax.html)" '"roofline":{"cores":'

run_page docs/papi.md
check "C counts" matches "$printed" '^C: the sum is 14.393$'
check "Fortran counts" matches "$printed" '^Fortran: the sum is 14.393$'
check "the four presets fit" contains "$printed" 'On power10 everything is counted at once.'

run_page docs/regions.md
check "both threads' calls are counted" contains "$printed" 'region smooth: 2 threads, 400 calls'
check "Fortran's regions nest" matches "$printed" '^  smooth +[0-9.]+% '

run_page docs/compare.md
check "the programs alternate" matches "$printed" '^Before: before, [23] runs in 2 ranks of ./fixed'
check "the study has both sizes" matches "$printed" '^Ranks x threads +1 x [0-9]+ +2 x [0-9]+$'

run_page docs/install.md
check "the doctor checks permission" contains "$printed" 'permission (user mode)'

for page in README.md docs/mpi.md docs/command.md; do run_page $page; done

grep -rhoE '"COUNTWISE_[A-Z_]+"' "$top/src" "$top/utils" "$top/preload" | tr -d '"' | sort -u >settings
check "the source has settings" between "$(wc -l <settings)" 15 100
check "and one page lists them all" equals "$(grep -oE 'COUNTWISE_[A-Z_]+' "$top/docs/command.md" | grep -vxFf - settings)" ""
finish
