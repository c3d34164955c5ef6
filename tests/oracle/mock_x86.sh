#!/bin/sh
# Usage: mock_x86.sh prepare PREFIX
#        mock_x86.sh CPU COMMAND...
# `prepare` puts copies of the libraries in ./trapping, with each CPUID replaced by an instruction that traps.
# The other form runs COMMAND with those, and with the PMUs in sysfs that Linux would show on CPU.
set -eu

# trap_cpuid LIBRARY
trap_cpuid() {
  read -r address offset <<END
$(objdump -h "$1" | awk '$2 == ".text" { print "0x" $4, "0x" $6 }')
END
  objdump -d -j .text --no-show-raw-insn "$1" | awk '$2 == "cpuid" { print "0x" $1 }' | tr -d : | while read -r at; do
    printf '\013' | dd of="$1" bs=1 seek=$((at - address + offset + 1)) conv=notrunc status=none
  done
}

# write_files FOLDER NAME=TEXT...
write_files() {
  folder=$1
  shift
  mkdir -p "$folder"
  for file; do echo "${file#*=}" >"$folder/${file%%=*}"; done
}

# intel_pmu NAME TYPE
intel_pmu() {
  write_files "$1" type="$2"
  write_files "$1/format" event=config:0-7 umask=config:8-15 edge=config:18 pc=config:19 inv=config:23 \
    cmask=config:24-31 offcore_rsp=config1:0-63 ldlat=config1:0-15 frontend=config1:0-23
  write_files "$1/events" cpu-cycles=event=0x3c instructions=event=0xc0 ref-cycles=event=0x00,umask=0x03 \
    bus-cycles=event=0x3c,umask=0x01 cache-references=event=0x2e,umask=0x4f cache-misses=event=0x2e,umask=0x41 \
    branch-instructions=event=0xc4 branch-misses=event=0xc5
}

# top_down NAME
top_down() {
  write_files "$1/events" slots=event=0x00,umask=0x4 topdown-retiring=event=0x00,umask=0x80 \
    topdown-bad-spec=event=0x00,umask=0x81 topdown-fe-bound=event=0x00,umask=0x82 \
    topdown-be-bound=event=0x00,umask=0x83
}

amd_pmu() {
  write_files cpu type=4
  write_files cpu/format event=config:0-7,32-35 umask=config:8-15 edge=config:18 inv=config:23 cmask=config:24-31
  write_files cpu/events cpu-cycles=event=0x76 instructions=event=0xc0 cache-references=event=0x60,umask=0xff \
    cache-misses=event=0x64,umask=0x09 branch-instructions=event=0xc2 branch-misses=event=0xc3 \
    stalled-cycles-frontend=event=0xa9
}

# describe_pmus CPU
describe_pmus() {
  write_files software type=1
  case $1 in
  AuthenticAMD-*) amd_pmu ;;
  GenuineIntel-6-97-*)
    intel_pmu cpu_core 4 && top_down cpu_core && write_files cpu_core cpus=0
    intel_pmu cpu_atom 10 && write_files cpu_atom cpus=1
    ;;
  GenuineIntel-6-6A-* | GenuineIntel-6-8F-* | GenuineIntel-6-CF-* | GenuineIntel-6-AD-*)
    intel_pmu cpu 4 && top_down cpu
    ;;
  *) intel_pmu cpu 4 ;;
  esac
  # libpfm4 knows a PMU's folder by this file.
  for pmu in *; do write_files "$pmu" perf_event_mux_interval_ms=1; done
}

if [ "$1" = prepare ]; then
  mkdir trapping
  cp -L "$2"/lib/libcountwise.so.? "$2"/lib/libpfm.so.? trapping
  for library in trapping/*; do trap_cpuid "$library"; done
  exit
fi

[ -d "$1" ] || (mkdir "$1" && cd "$1" && describe_pmus "$1")
# shellcheck disable=SC2016 # The inner shell expands them.
LD_LIBRARY_PATH=$PWD/trapping${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec unshare --map-root-user --mount \
  sh -c 'mount --bind "$0" /sys/bus/event_source/devices && exec "$@"' "$@"
