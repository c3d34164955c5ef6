# shellcheck shell=sh
# Runs the script that sources it on a cluster of its own. That has private namespaces, so it reaches no other
# machine, and its daemons end with the script. TEST_SLURM, TEST_MPICH and TEST_OPEN_MPI name the installations.
[ $$ = 1 ] || exec unshare --net --uts --mount --pid --fork --kill-child --mount-proc sh "$0"

hostname login
ip link set lo up
# Neither Slurm nor Open MPI 5 will work with only a loopback interface. This one is connected to nothing.
ip link add dead-end type bridge && ip address add 192.0.2.1/24 dev dead-end && ip link set dead-end up
# Slurm's steps call srun back at their own address. Hydra wants other hosts to have other addresses.
printf '127.0.0.1 %s\n' localhost login node1 node2 >hosts
printf '127.0.2.%s far%s\n' 1 1 2 2 >>hosts
mount --bind hosts /etc/hosts
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 OMPI_MCA_mpi_yield_when_idle=1

# Like ssh, it passes on none of the environment.
cat >remote-shell <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1 && shift && mkdir -p "${0%/*}/tmp-$host"
exec unshare --uts env -i PATH="$PATH" HOME="${0%/*}" TMPDIR="${0%/*}/tmp-$host" sh -c "hostname $host; $*"
END
chmod +x remote-shell

# build_with MPI-FOLDER PROGRAM: tests/cluster/ranks.c
build_with() { gcc -O2 -I"$1/include" "$TEST_SOURCE/cluster/ranks.c" -o "$2" -L"$1/lib" -Wl,-rpath,"$1/lib" -lmpi; }

# A controller, and node1 and node2 with four CPUs each.
start_slurm() {
  plugins=$(echo "$TEST_SLURM"/usr/lib/*/slurm-wlm)
  export SLURM_CONF="$PWD/slurm.conf" PATH="$TEST_SLURM/usr/bin:$PATH" LD_LIBRARY_PATH="$plugins"
  mkdir -p slurm/state slurm/node1 slurm/node2 tmp-node1 tmp-node2
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  printf '%s\n' ClusterName=countwise SlurmctldHost=login AuthType=auth/none CredType=cred/none \
    CommunicationParameters=NoCtldInAddrAny,NoInAddrAny "PluginDir=$plugins" MailProg=/bin/true \
    "StateSaveLocation=$PWD/slurm/state" "SlurmctldPidFile=$PWD/slurm/controller.pid" \
    "SlurmdSpoolDir=$PWD/slurm/%n" "SlurmdPidFile=$PWD/slurm/%n.pid" "TmpFS=$PWD/tmp-%n" \
    ProctrackType=proctrack/linuxproc TaskPlugin=task/none SelectType=select/cons_tres SelectTypeParameters=CR_CPU \
    SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1 KillWait=10 AuthInfo=cred_expire=5 \
    LaunchParameters=use_interactive_step \
    'NodeName=node1 CPUs=4 Port=7101' 'NodeName=node2 CPUs=4 Port=7102' 'PartitionName=test Nodes=ALL Default=YES' >slurm.conf
  "$TEST_SLURM/usr/sbin/slurmctld-wlm" -D -c >slurm/controller.log 2>&1 &
  for node in node1 node2; do
    # shellcheck disable=SC2016 # The inner shell expands them.
    unshare --uts sh -c 'hostname "$0" && exec "$1/slurmd-wlm" -D -N "$0" -d "$1/slurmstepd-wlm"' $node "$TEST_SLURM/usr/sbin" >slurm/$node.log 2>&1 &
  done
  # shellcheck disable=SC2016
  eventually sh -c 'test "$(sinfo --noheader --states=idle --format=%D)" = 2' || tail slurm/*.log
}

# summary FOLDER: the report on one line.
summary() { countwise report "$@" 2>&1 | tr -s ' \n' '  '; }
