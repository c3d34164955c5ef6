# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# A Power10 partition under QEMU.
triplet=powerpc64le-linux-gnu
debian_architecture=ppc64el
kernel_package=linux-image-powerpc64le
declare -gA kernel_suites=([6.1]=bookworm [6.12]=bookworm-backports)
qemu_package='qemu-system-ppc'
qemu_program='qemu-system-ppc64'
qemu_machine=pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off
qemu_cpu=power10
console=hvc0
# shellcheck source=scripts/linux-guest.sh
source "$top/scripts/linux-guest.sh"
