# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# Windows on x86-64, built with MinGW and run by the system's Wine.
triplet=x86_64-w64-mingw32
# shellcheck source=scripts/windows.sh
source "$top/scripts/windows.sh"
packages=("${windows_packages[@]}" g++-mingw-w64-x86-64-posix llvm lld)
wine=/usr/lib/wine/wine64
wineserver=/usr/lib/wine/wineserver64
wine_name=wine-prefix-$host_suite-x64

prepare_compiler() {
  # MinGW's own ar and ranlib each take half a minute over one of these libraries.
  toolchain=(CC="ccache $triplet-gcc-posix" CXX="ccache $triplet-g++-posix" WINDRES="$triplet-windres"
    AR=llvm-ar RANLIB=llvm-ranlib)
  # Unoptimised, some objects have more sections than the usual format holds, and MinGW's linker takes many
  # minutes over them. Debian's compiler ignores -fuse-ld, so lld takes the place of collect2.
  [[ $unoptimised_in_ci ]] || return 0
  local tools=$top/build/$target/tools
  mkdir -p "$tools"
  write_script "$tools/lld" 'shift; exec ld.lld "$@"'
  write_script "$tools/c++" "case \"\$*\" in
*libreport.a*) exec $triplet-g++-posix -wrapper '$tools/lld' \"\$@\" ;;
*unity/libreport_la/* | *unity/countwise/*) set -- -Wa,-mbig-obj \"\$@\" ;;
esac
exec ccache $triplet-g++-posix \"\$@\""
  toolchain[1]=CXX=$tools/c++
}

# Debian's Wine has no preloader, so about one start in 10,000 fails: a randomly placed heap lies where Wine
# must map a page. Some containers forbid turning the randomness off.
prepare_wine() {
  need_packages wine wine64
  setarch -R true 2>/dev/null || return 0
  write_script "$tree/wine-at-fixed-addresses" "exec setarch -R '$wine' \"\$@\""
  wine=$tree/wine-at-fixed-addresses
}

build_double() {
  "$triplet-gcc-posix" -O1 -Wall -Wextra -shared -nostdlib -Wl,--subsystem,native,--entry,DriverEntry \
    -o "$1" "${double_sources[@]}" -lntoskrnl -lhal
}
