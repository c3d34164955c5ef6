# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# A Neoverse N1 server under QEMU.
triplet=aarch64-linux-gnu
debian_architecture=arm64
kernel_package=linux-image-arm64
declare -gA kernel_suites=([5.10]=bullseye [6.1]=bookworm [6.12]=bookworm-backports)
qemu_package='qemu-system-arm'
qemu_program='qemu-system-aarch64'
qemu_machine=virt,gic-version=3
qemu_cpu=neoverse-n1
console=ttyAMA0
# shellcheck source=scripts/linux-guest.sh
source "$top/scripts/linux-guest.sh"
