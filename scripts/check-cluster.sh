# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# The scripts whose target is `cluster`: real Slurm, MPICH and Open MPI 5, on hosts that are namespaces of this machine.

# It is only unpacked, so that no daemon starts outside the tests.
unpack_slurm() {
  open_apt "$(dpkg --print-architecture)" deb "$host_suite" &&
    download_alone slurmd slurmctld slurm-client slurm-wlm-basic-plugins && unpack_downloads
}

# A conda environment cannot be moved, so it is made in its place.
fetch_mpi() {
  [[ ! -x $cache/$1/bin/mpiexec ]] || return 0
  command -v micromamba >/dev/null || die "The suite cluster needs micromamba, which fetches $2 from conda-forge."
  say "Fetching $2"
  micromamba create --quiet --yes --prefix "$cache/$1" --channel conda-forge "$2" >&2
}

((EUID == 0)) || die "The suite cluster needs root, for its namespaces and Slurm's daemons."
need_packages iproute2 hostname libpmix-dev libmunge2 libnuma1 liblz4-1 libdbus-1-3 libjson-c5 libreadline8
need_packages mpich libmpich-dev openmpi-bin libopenmpi-dev lammps # for profile
cached "slurm-$host_suite" unpack_slurm
fetch_mpi conda-mpich mpich
fetch_mpi conda-openmpi-5 'openmpi>=5'
load_target native
bash "$top/scripts/build.sh" native
load_latest_build
build_test_programs
target=cluster
PATH=$prefix/bin:$tree/clients/bin:$PATH TEST_SLURM=$cache/slurm-$host_suite TEST_MPICH=$cache/conda-mpich \
  TEST_OPEN_MPI=$cache/conda-openmpi-5 run_scripts_here "$pattern"
