#!/bin/bash
# Builds countwise, then counts the C and the Fortran example through PAPI, and profiles a job if there is MPI.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

(($# == 0)) || die "demo takes no arguments."
load_target native
join_libraries
bash "$top/scripts/build.sh" native
load_latest_build
use_ccache
build_clients bin/example_count_c bin/example_count_f90

for language in c f90; do
  printf '\n== examples/count.%s\n' "$language"
  "$tree/clients/bin/example_count_$language"
done

if command -v mpicc >/dev/null && command -v mpirun >/dev/null; then
  printf '\n== mpirun -n 2 countwise profile -o job -- ./mandelbrot; countwise report job\n'
  job=$tree/clients/job
  rm -rf "$job"
  mpicc -O2 -g -fopenmp "$top/examples/mpi/mandelbrot.c" -o "$tree/clients/bin/mandelbrot"
  # Open MPI would otherwise refuse root, and a machine with one core.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMP_NUM_THREADS=1 \
    mpirun -n 2 "$prefix/bin/countwise" profile -o "$job" -- "$tree/clients/bin/mandelbrot"
  "$prefix/bin/countwise" report "$job"
fi

if [[ $("$prefix/bin/papi_avail" -a 2>&1) != *PAPI_TOT_INS* ]]; then
  cat <<'END'

This machine offers no hardware counters. To count on Linux's Power10 driver under emulation, run:
  ./setup.sh guest power10 examples 'papi_command_line PAPI_TOT_INS PAPI_TOT_CYC'
END
fi
cat <<END

To build your own program:
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  cc program.c \$(pkg-config --cflags --libs papi)
END
