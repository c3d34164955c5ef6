# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# Cross-builds for a Linux target, and boots it under QEMU with Debian's kernel and so the real PMU driver.
# docs/install.md lists the GUEST_ settings.
packages=("${build_packages[@]}" "g++-$triplet" "gfortran-$triplet")
tool_prefix=$triplet-
# shellcheck source=scripts/linux.sh
source "$top/scripts/linux.sh"

sysroot_libraries=(libhwloc15 libdw1)
sysroot_headers=(libhwloc-dev libdw-dev libelf-dev)
sysroot_name=sysroot-$host_suite-$debian_architecture-$(cksum <<<"${sysroot_libraries[*]}" | cut -d ' ' -f 1)
sysroot=$cache/$sysroot_name

download_sysroot() {
  say "Fetching libraries for $target"
  open_apt "$debian_architecture" deb "$host_suite"
  download_with_dependencies "${sysroot_libraries[@]}"
  # The cross compiler brings its own.
  rm -f apt/archives/{libc6_,libgcc-,gcc-}*
  download_alone "${sysroot_headers[@]}"
  unpack_downloads
}

# Sets kernel_version, kernel_suite and boot_name from $GUEST_KERNEL.
choose_kernel() {
  kernel_version=${GUEST_KERNEL:-6.1}
  kernel_suite=${kernel_suites[$kernel_version]:-}
  [[ $kernel_suite ]] || die "The $target guest has no Linux $kernel_version." \
    "Set GUEST_KERNEL to one of: $(printf '%s\n' "${!kernel_suites[@]}" | sort -V | xargs)."
  # Headers must match the kernel exactly, so they are cached with a copy that was fetched at the same time.
  boot_name=boot-$kernel_suite-$debian_architecture${GUEST_MODULES:+-with-headers}
}

# download_headers RELEASE, with apt open for the target. Their build tools are for this machine.
download_headers() {
  local needed
  needed=$(apt-cache "${apt_options[@]}" -q=0 depends "linux-headers-$1")
  download_alone "linux-headers-$1" "$(grep -om 1 'linux-headers-.*-common' <<<"$needed")"
  rm apt/archives/linux-image-*.deb
  mkdir headers
  mv apt/archives/*.deb headers
  open_apt "$(dpkg --print-architecture)" deb "$kernel_suite"
  download_alone "$(grep -om 1 'linux-kbuild-[^>]*' <<<"$needed")"
  mv headers/*.deb apt/archives
  mv apt headers
  (cd headers && unpack_downloads)
  # shellcheck disable=SC2016 # make expands it.
  sed -i 's|/usr/src/|$(dir $(lastword $(MAKEFILE_LIST)))../|' "headers/usr/src/linux-headers-$1/Makefile"
  ln -s "usr/src/linux-headers-$1" headers/build
}

# build_modules SOURCES FOLDER DESTINATION: builds a copy of the sources in a new folder.
build_modules() {
  cp -R "$1" "$2"
  MAKEFLAGS='' quiet_make -C "$cache/$boot_name/headers/build" M="$2" CROSS_COMPILE="$tool_prefix" modules >&2
  mkdir -p "$3"
  cp "$2"/*.ko "$3"
}

# Every kernel gets the same busybox, so that a script means the same under each.
download_kernel() {
  local image
  say "Fetching Linux $kernel_version for $target"
  open_apt "$debian_architecture" deb "$kernel_suite"
  image=$(apt-cache "${apt_options[@]}" -q=0 depends "$kernel_package" | sed -n 's/.*Depends: \(linux-image-\)/\1/p')
  [[ $image == "linux-image-$kernel_version."* ]] ||
    die "Debian's $kernel_suite no longer has Linux $kernel_version: it has ${image:-no kernel}."
  download_alone "$image"
  dpkg-deb --fsys-tarfile apt/archives/linux-image-*.deb | tar -xO --wildcards './boot/vmlinu*' >kernel
  [[ -z ${GUEST_MODULES:-} ]] || download_headers "${image#linux-image-}"
  open_apt "$debian_architecture" deb bookworm
  download_alone busybox-static
  dpkg-deb --fsys-tarfile apt/archives/busybox-static_*.deb | tar -xO --wildcards '*bin/busybox' >busybox
  chmod +x busybox
  rm -rf apt
}

download_backported_qemu() {
  say "Fetching QEMU from $host_suite-backports"
  open_apt "$(dpkg --print-architecture)" deb "$host_suite" "$host_suite-backports"
  # Only what this system lacks is needed.
  cp /var/lib/dpkg/status apt/status
  download_with_dependencies -t "$host_suite-backports" "$qemu_package"
  unpack_downloads
}

build_target() {
  local libraries=$sysroot/usr/lib/$triplet
  cached "$sysroot_name" download_sysroot
  # With the libraries that it needs beside it, the prefix links and runs on its own.
  mkdir -p "$prefix/lib"
  cp -Pu "$libraries"/*.so.* "$libraries"/lib{dw,elf}-*.so "$prefix/lib"
  build_for_linux --host="$triplet" --build="$(gcc -dumpmachine)" COMMAND_CXXFLAGS="$unoptimised_in_ci" \
    MANIFEST_TOOL=: PKG_CONFIG="$(command -v pkg-config)" PKG_CONFIG_LIBDIR="$libraries/pkgconfig" \
    HWLOC_CFLAGS="-isystem $sysroot/usr/include -isystem $sysroot/usr/include/$triplet" \
    HWLOC_LIBS="-L$libraries -lhwloc" LDFLAGS="-Wl,-rpath-link,$libraries" \
    ELFUTILS_CFLAGS="-isystem $sysroot/usr/include" ELFUTILS_LIBS="-L$libraries -ldw -lelf"
}

# Sets the array `qemu` to a command that runs a QEMU of at least version $GUEST_QEMU.
choose_qemu() {
  local installed backport=$qemu_package-$host_suite-backports
  qemu=("$qemu_program")
  installed=$("$qemu_program" --version | sed -n '1s/[^0-9]*\([0-9]*\).*/\1/p')
  ((installed < ${GUEST_QEMU:-0})) || return 0
  cached "$backport" download_backported_qemu
  local root=$cache/$backport/usr
  qemu=(env "LD_LIBRARY_PATH=$root/lib/$(gcc -dumpmachine)" "$root/bin/$qemu_program" -L "$root/share/qemu")
}

# Sets the array `hardware` to QEMU's description of the machine.
choose_hardware() {
  local nodes=${GUEST_NODES:-1} cores=${GUEST_CORES:-1} threads=${GUEST_THREADS:-1} node extra
  hardware=(-accel tcg -M "$qemu_machine${GUEST_MACHINE:+,$GUEST_MACHINE}" -cpu "${GUEST_CPU:-$qemu_cpu}" -m "${nodes}G"
    -smp "$((nodes * cores * threads)),sockets=$nodes,cores=$cores,threads=$threads")
  for ((node = 0; nodes > 1 && node < nodes; ++node)); do
    hardware+=(-object "memory-backend-ram,id=memory$node,size=1G" -numa
      "node,memdev=memory$node,cpus=$((node * cores * threads))-$(((node + 1) * cores * threads - 1))")
  done
  [[ ${GUEST_ICOUNT:-} == off ]] || hardware+=(-icount "shift=${GUEST_ICOUNT:-0},sleep=off")
  read -ra extra <<<"${GUEST_ARGS:-}"
  hardware+=("${extra[@]}")
}

# fill_guest_root ROOT DIR COMMAND. The prefix keeps its path, so that run paths hold.
fill_guest_root() {
  local root=$1 runtime=/usr/$triplet/lib folder
  mkdir -p "$root"/{bin,dev,etc,job,lib,proc,root,sys,tmp} "$root$prefix/lib"
  chmod 1777 "$root/tmp"
  ln -s lib "$root/lib64"
  cp "$cache/$boot_name/busybox" "$root/bin"
  cp -P "$runtime"/{ld*,lib{c,m,dl,rt,pthread,gcc_s,stdc++,gfortran,quadmath,gomp,atomic}}.so.[0-9]* "$root/lib"
  cp -P "$prefix"/lib/*.so* "$root$prefix/lib"
  for folder in "$prefix"/{bin,lib/countwise,share/countwise,share/papi}; do
    [[ ! -d $folder ]] || cp -RP --parents "$folder" "$root"
  done
  # The builds would not fit in the guest's memory.
  if [[ $2 -ef $top ]]; then
    tar -c -C "$2" --exclude=./build --exclude=./.git . | tar -x -C "$root/job"
  else
    cp -a "$2/." "$root/job"
  fi
  cp "$top/scripts/guest-init.sh" "$root/init"
  chmod 755 "$root" "$root/init"
  printf '%s\n' "$3" >"$root/etc/command"
  printf '%s\n' "$prefix" >"$root/etc/prefix"
}

# Splits the console into the command's output and errors, and returns its status.
relay_console() {
  local line stream=
  while IFS= read -r line; do
    case $stream:$line in
    :*@@guest-output*) stream=1 ;;
    1:*@@guest-errors) printf %s "${line%@@guest-errors}" && stream=2 ;;
    2:*@@guest-status=*) printf %s "${line%@@guest-status=*}" >&2 && cat >/dev/null && return "${line##*=}" ;;
    [12]:*) printf '%s\n' "$line" >&"$stream" ;;
    esac
  done
  say "The guest crashed or ran for more than $seconds s (GUEST_TIMEOUT). GUEST_LOG=FILE keeps its console."
  return 125
}

run_guest() (
  local seconds=${GUEST_TIMEOUT:-600} qemu hardware
  choose_kernel
  need_packages "$qemu_package" cpio
  cached "$boot_name" download_kernel
  choose_qemu
  choose_hardware
  work=$(mktemp -d)
  trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
  fill_guest_root "$work/root" "$1" "$2"
  [[ -z ${GUEST_MODULES:-} ]] || build_modules "$1/$GUEST_MODULES" "$work/modules" "$work/root/lib/modules"
  (cd "$work/root" && find . -print0 | cpio --null --create --format=newc --owner=0:0 --quiet) >"$work/initrd"
  { timeout --foreground "$seconds" "${qemu[@]}" "${hardware[@]}" -nodefaults -nic none -display none \
    -no-reboot -serial stdio -kernel "$cache/$boot_name/kernel" -initrd "$work/initrd" \
    -append "console=$console loglevel=1 panic=-1 cryptomgr.notests ${GUEST_APPEND:-}" </dev/null || true; } |
    tee "${GUEST_LOG:-/dev/null}" | relay_console
)

download_mpich() {
  say "Fetching MPICH for $target"
  open_apt "$debian_architecture" deb "$host_suite"
  download_alone mpich libmpich12 libmpich-dev libucx0 libslurm38 libnuma1
  unpack_downloads
}

# add_mpich FOLDER: Debian's MPICH, and tests/parallel/mpi_work.c built for it.
add_mpich() {
  local from=$cache/mpich-$host_suite-$debian_architecture/usr
  cached "mpich-$host_suite-$debian_architecture" download_mpich
  mkdir "$1"
  cp -P "$from/lib/$triplet"/lib{mpich,ucp,ucs,uct,ucm,numa,slurm}.so.* "/usr/$triplet/lib"/libresolv.so.* \
    "$from"/bin/{mpiexec.hydra,hydra_pmi_proxy} "$1"
  "${tool_prefix}gcc" -O2 -g -pthread -I"$from/include/$triplet/mpich" "$top/tests/parallel/mpi_work.c" -o "$1/mpi_work" \
    "$1/libmpich.so.12" -Wl,--allow-shlib-undefined 2> >(grep -v 'needed by' >&2)
}

# The words of a script's `# guest:` line.
guest_settings_of() { sed -n 's/^# guest: *//p' "$top/tests/scripts/$1.sh" | xargs; }

# Scripts with the same settings share a boot, which therefore has longer than one command.
check_target() {
  local job=$tree/job script settings words names started
  local -A boots=()
  for script in $(scripts_for_target "$1"); do
    boots["TEST_TARGET=$target $(guest_settings_of "$script")"]+=" $script"
  done
  ((${#boots[@]})) || return 0
  build_test_programs
  rm -rf "$job"
  mkdir "$job"
  cp -R "$top/tests" "$top/scripts/run-scripts.sh" "$tree/clients/bin" "$job"
  cp -R "$tree/guest-tools.d/." "$job/bin"
  for settings in "${!boots[@]}"; do
    started=$SECONDS
    read -ra words <<<"$settings"
    read -ra names <<<"${boots[$settings]}"
    rm -rf "$job/mpich"
    [[ $settings != *TEST_MPICH=* ]] || add_mpich "$job/mpich"
    { env GUEST_TIMEOUT="${GUEST_TIMEOUT:-1800}" "${words[@]}" bash "$top/scripts/guest.sh" "$target" "$job" "PATH=/job/bin:\$PATH TEST_LONG=${TEST_LONG:-} $settings \
      TEST_SOURCE=/job/tests TEST_PREFIX=$prefix sh run-scripts.sh ${names[*]}" || true; } |
      SKIPS_FAIL=${CI:-} tally "$target" "${names[@]}"
    say_if_slow "${names[*]}" "$started"
  done
}
