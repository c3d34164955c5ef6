#!/bin/sh
# targets: cluster
# shellcheck disable=SC2016,SC2317 # eval expands the variables, and check calls the functions.
# profile under the other MPIs, and on LAMMPS.
# shellcheck disable=SC2016,SC2317 # eval expands the variables, and check calls the functions.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"
# shellcheck source=tests/scripts/lib_stat.sh
. "$TEST_SOURCE/scripts/lib_stat.sh"
# shellcheck source=tests/scripts/lib_profile.sh
. "$TEST_SOURCE/scripts/lib_profile.sh"
# shellcheck source=tests/scripts/lib_profile_mpi.sh
. "$TEST_SOURCE/scripts/lib_profile_mpi.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm,vader
export MPICH_CC=gcc MPICH_FC=gfortran OMPI_CC=gcc OMPI_FC=gfortran UCX_TLS=self,sm

compile_c() { "$mpi/bin/mpicc" "$@" -Wl,-rpath,"$mpi/lib"; }
compile_fortran() { "$mpi/bin/mpifort" "$@" -Wl,-rpath,"$mpi/lib"; }

mpi=$TEST_MPICH
launch() { "$mpi/bin/mpiexec" -launcher fork -n "$@"; }
check_own_cases "MPICH 5"

mpi=$TEST_OPEN_MPI
launch() { OMPI_MCA_btl=self,sm "$mpi/bin/mpirun" --oversubscribe --bind-to none -n "$@"; }
check_own_cases "Open MPI 5"
check_shared_cases "Open MPI 5"

# Debian's has Fortran modules that its gfortran can read.
compile_c() { mpicc.mpich "$@"; }
compile_fortran() { mpifort.mpich "$@"; }
launch() { mpiexec.mpich -launcher fork -n "$@"; }
check_own_cases "MPICH 4"
check_shared_cases "MPICH 4"

# shellcheck source=tests/scripts/lib_mpi.sh
. "$TEST_SOURCE/scripts/lib_mpi.sh"
melt() { profiled env OMP_NUM_THREADS=1 lmp -in "$TEST_SOURCE/bench/melt.lammps" -log none -var steps 600 -var filled "$1" && adds_up j.json; }
check "LAMMPS with an empty rank runs" melt 0.45
# Ranks that lose their CPUs to other work do wait for each other in turn, so only such a run is taken again.
for _ in 1 2 3; do
  [ "$(codes j.json | cut -d ' ' -f 1)" != mpi-imbalance ] || break
  grep -q '"code": "starved"' j.json || break
  melt 0.45
done
check "its first finding is the imbalance" matches "$(codes j.json)" '^mpi-imbalance'
check "with the busy rank and the call that waits" matches "$(items j.json findings)" 'rank 0 on .* is busy .* waiting is in MPI_[A-Za-z]+ in LAMMPS_NS::Comm'
check "with a balanced input it has none" patiently eval 'melt 1 && lacks "codes: $(codes j.json)" mpi-imbalance'
finish
