# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with the script that sources it.
# Windows on Arm, built with Zig's Clang and run by Debian 13's Wine under QEMU's user mode.
triplet=aarch64-w64-mingw32
# shellcheck source=scripts/windows.sh
source "$top/scripts/windows.sh"
packages=("${windows_packages[@]}")
zig_version=0.15.2
zig_tools=$cache/zig-$zig_version-tools
wine_root=$cache/wine-trixie-arm64
wine=$wine_root/usr/lib/wine/wine64
wineserver=$wine_root/usr/lib/wine/wineserver64
wine_name="wine-prefix-trixie-arm64"

find_zig() {
  local environment=$cache/zig-$zig_version
  if [[ $(zig version 2>/dev/null) == "$zig_version" ]]; then
    command -v zig
    return
  fi
  if [[ ! -x $environment/bin/zig ]]; then
    command -v micromamba >/dev/null ||
      die "$target is built with Zig $zig_version. Put it on PATH, or micromamba, which fetches it from conda-forge."
    say "Fetching Zig $zig_version"
    micromamba create --quiet --yes --prefix "$environment" --channel conda-forge "zig=$zig_version" >&2
  fi
  echo "$environment/bin/zig"
}

# Zig builds the C++ library at its first link, which takes minutes, so its cache is kept.
wrap_zig() {
  local zig tool
  zig=$(find_zig)
  write_script zig "ZIG_GLOBAL_CACHE_DIR='$cache/zig-cache' ZIG_LOCAL_CACHE_DIR='$cache/zig-cache' exec '$zig' \"\$@\""
  # With no level, as in configure's trials, Zig would build a second set of libraries, with sanitizers.
  write_script clang "exec '$zig_tools/zig' cc -target aarch64-windows-gnu -O1 \"\$@\""
  write_script clang++ "exec '$zig_tools/zig' c++ -target aarch64-windows-gnu -O1 \"\$@\""
  # Unless libtool sees a GNU linker, it names libraries as Microsoft does.
  for tool in ar ranlib ld.lld; do write_script "$tool" "exec '$zig_tools/zig' $tool \"\$@\""; done
  write_script windres "exec '$zig_tools/zig' rc /:auto-includes none /:output-format coff /:target aarch64 -- \"\$@\""
}

prepare_compiler() {
  cached "${zig_tools##*/}" wrap_zig
  # At -O0, Zig turns a sanitizer on unasked.
  toolchain=(CC="ccache $zig_tools/clang" CXX="ccache $zig_tools/clang++ -fno-sanitize=undefined"
    AR="$zig_tools/ar" RANLIB="$zig_tools/ranlib" WINDRES="$zig_tools/windres" LD="$zig_tools/ld.lld")
}

# Wine starts its own programs, so each becomes a script that runs QEMU. That needs no binfmt_misc, and no root.
download_wine() {
  local program path
  say "Fetching Wine for $target"
  open_apt "$(dpkg --print-architecture)" deb trixie
  download_alone qemu-user
  dpkg-deb --fsys-tarfile apt/archives/qemu-user_*.deb | tar -xO ./usr/bin/qemu-aarch64 >qemu
  chmod +x qemu
  open_apt arm64 deb trixie
  # With FreeType but no Fontconfig, Wine starts its desktop over and over.
  download_alone wine64 libwine libwine-dev libz-mingw-w64 libc6 libgcc-s1 \
    libfreetype6 libfontconfig1 libexpat1 libpng16-16t64 libbrotli1 libbz2-1.0 zlib1g
  unpack_downloads
  for program in wine64 wineserver64; do
    path=usr/lib/wine/$program
    mv "$path" "$path.elf"
    write_script "$path" \
      "exec '$wine_root/qemu' -cpu cortex-a72 -L '$wine_root' -0 '$wine_root/$path' '$wine_root/$path.elf' \"\$@\""
  done
  cp usr/lib/wine/wineserver{64,}
}

prepare_wine() { cached "${wine_root##*/}" download_wine; }

# MinGW's driver headers know no Arm, so these are Wine's.
build_double() {
  local source headers=$wine_root/usr/include/wine/wine
  for source in "${double_sources[@]}"; do
    "$zig_tools/zig" clang --target=aarch64-windows-gnu -O1 -Wall -Wextra -ffreestanding -DWINE_HEADERS \
      -isystem "$headers/windows" -isystem "$headers/msvcrt" -c -o "$1-${source##*/}.o" "$source"
  done
  "$zig_tools/zig" lld-link -nologo -dll -subsystem:native -entry:DriverEntry -out:"$1" "$1"-*.o \
    "$wine_root/usr/lib/aarch64-linux-gnu/wine/aarch64-windows/"lib{ntoskrnl,hal}.a
}
