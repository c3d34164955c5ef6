# COUNTWISE_REPORT(WHAT, STATE): a line of the summary with which configure ends.
AC_DEFUN([COUNTWISE_REPORT], [
  countwise_summary="$countwise_summary
  m4_format([%-18s], [$1:])$2"
])

# COUNTWISE_REQUIRE_HEADER(HEADER, DEBIAN-PACKAGE, RHEL-PACKAGE, [PKG-CONFIG-NAME])
AC_DEFUN([COUNTWISE_REQUIRE_HEADER], [
  AC_MSG_CHECKING([for $1])
  m4_ifval([$4], [AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <$1>]])], [],
    [CPPFLAGS="$CPPFLAGS `$PKG_CONFIG --cflags-only-I $4 2>&AS_MESSAGE_LOG_FD | sed -E 's/(^| )-I/ -isystem /g'`"])])
  AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <$1>]])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_ERROR([$1 is missing. Install $2 (Debian) or $3 (RHEL), or add its folder to CPPFLAGS.])])
])

# An older compiler would fail only minutes into the build.
AC_DEFUN([COUNTWISE_CXX20], [
  AC_MSG_CHECKING([whether $CXX has C++20])
  countwise_flags=$CXXFLAGS
  CXXFLAGS="-std=c++20 $CXXFLAGS"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <memory>]], [[std::make_unique_for_overwrite<char[]>(1);]])],
    [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_ERROR([countwise needs the compiler and C++ library of GCC 11 or later, or clang with those. Set CXX.])])
  CXXFLAGS=$countwise_flags
  COUNTWISE_REPORT([C++ compiler], [`$CXX --version | sed 1q`])
])

# COUNTWISE_RUN_PATH(FLAGS): sets countwise_folders to those of the flags' -L folders that the loader does not
# search by itself, and countwise_run_path to the flags that make it. A cross build's folders are not the target's.
AC_DEFUN([COUNTWISE_RUN_PATH], [
  countwise_folders= countwise_run_path=
  for countwise_flag in $1; do
    AS_CASE([$cross_compiling:$countwise_flag], [no:-L/*], [], [continue])
    countwise_folder=${countwise_flag@%:@-L}
    AS_CASE([" /lib /lib64 /usr/lib /usr/lib64 /usr/lib/$host_cpu-linux-gnu $countwise_folders "],
      [*" $countwise_folder "*], [continue])
    countwise_folders="$countwise_folders $countwise_folder"
    countwise_run_path="$countwise_run_path -Wl,-rpath,$countwise_folder -Wl,-rpath-link,$countwise_folder"
  done
])

# COUNTWISE_FIND_LIBRARY(VARIABLE, PKG-CONFIG-NAME, LEAST-VERSION, LIBS, PROGRAM)
# Sets VARIABLE_CFLAGS and VARIABLE_LIBS, and countwise_fault to why the program does not work with them, if it does not.
# pkg-config refuses a library whose own dependencies lack their .pc files, which only a static link would need.
AC_DEFUN([COUNTWISE_FIND_LIBRARY], [
  PKG_CHECK_MODULES([$1], [$2 >= $3], [], [
    $1_CFLAGS= $1_LIBS="$4"
    for countwise_folder in `echo "$PKG_CONFIG_PATH" | tr : ' '`; do
      test -f "$countwise_folder/$2.pc" || continue
      $1_CFLAGS="-isystem `cd "$countwise_folder/../.." && pwd`/include"
      $1_LIBS="-L`cd "$countwise_folder/.." && pwd` $4"
      break
    done])
  COUNTWISE_RUN_PATH([$$1_LIBS $LDFLAGS])
  countwise_flags=$CPPFLAGS countwise_libs=$LIBS countwise_fault=
  CPPFLAGS="$$1_CFLAGS $CPPFLAGS" LIBS="$$1_LIBS $countwise_run_path $LIBS"
  AC_MSG_CHECKING([whether a program works with $2])
  AC_COMPILE_IFELSE([$5], [
    AC_LINK_IFELSE([$5],
      [test "$cross_compiling" = yes || ./conftest$EXEEXT 2>&AS_MESSAGE_LOG_FD ||
         countwise_fault="a program that is linked with $$1_LIBS does not run"],
      [countwise_fault="a program cannot be linked with $$1_LIBS"])],
    [countwise_fault="the headers of $2 $3 or later were not found"])
  AC_MSG_RESULT([${countwise_fault:-yes}])
  CPPFLAGS=$countwise_flags LIBS=$countwise_libs
])

AC_DEFUN([COUNTWISE_HWLOC], [
  COUNTWISE_FIND_LIBRARY([HWLOC], [hwloc], [2.1], [-lhwloc], [AC_LANG_PROGRAM([[#include <hwloc.h>
    static_assert(HWLOC_API_VERSION >= 0x20100, "");]], [[return hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16;]])])
  AS_IF([test -n "$countwise_fault"], [AC_MSG_ERROR([hwloc is needed, but $countwise_fault: see config.log.
Install libhwloc-dev (Debian) or hwloc-devel (RHEL), or add its lib/pkgconfig to PKG_CONFIG_PATH.])])
  COUNTWISE_REPORT([hwloc], [`echo $HWLOC_LIBS`])
])

# So that the installation finds libraries that are in prefixes of their own, with no module loaded, and so that a
# linker finds what libcountwise needs. A compiler with its own sysroot does not even look in the system's folders.
# make expands $(libdir), so no link test may follow.
AC_DEFUN([COUNTWISE_LIBRARY_PATHS], [
  COUNTWISE_RUN_PATH([$HWLOC_LIBS $LDFLAGS])
  AC_SUBST([HWLOC_RUN_PATH], [$countwise_run_path])
  LINK_PATH='$(libdir)'
  AS_IF([test "$cross_compiling" = no], [
    for countwise_library in libhwloc.so libstdc++.so; do
      countwise_file=`$CXX -print-file-name=$countwise_library`
      AS_CASE([$countwise_file], [/*],
        [countwise_folders="$countwise_folders `realpath "$countwise_file" | sed 's|/[[^/]]*$||'`"])
    done
    for countwise_folder in $countwise_folders; do
      AS_CASE([:$LINK_PATH:], [*:$countwise_folder:*], [], [LINK_PATH=$LINK_PATH:$countwise_folder])
    done])
  AC_SUBST([LINK_PATH])
  COUNTWISE_RUN_PATH([$HWLOC_LIBS $ELFUTILS_LIBS $LDFLAGS])
  dnl libdir comes first, or another libpfm4 would be loaded in place of the release's.
  AS_IF([test $for_windows = yes], [], [test "x$with_system_libpfm4" != xyes || test -n "$countwise_folders"],
    [LIBS="$LIBS "'-Wl,--enable-new-dtags,-rpath,$(libdir)'$countwise_run_path])
  AS_IF([test -n "$countwise_folders"], [COUNTWISE_REPORT([Run path], [`echo $countwise_folders`])])
])

# Copies the user's PAPI release to papi/ in the build tree, and works out how to configure it.
AC_DEFUN([COUNTWISE_PAPI], [
  AC_ARG_WITH([papi-source],
    [AS_HELP_STRING([--with-papi-source=PATH], [a PAPI release, 7.0.0 or later: its tarball or its folder])])
  AC_ARG_ENABLE([papi],
    [AS_HELP_STRING([--disable-papi], [build only libcountwise and the command, with the system's libpfm4])],
    [], [enable_papi=yes])
  AC_ARG_WITH([papi-components],
    [AS_HELP_STRING([--with-papi-components=LIST], [more of PAPI's components to build, such as "rapl sde"])])
  AM_CONDITIONAL([BUILD_PAPI], [test "x$enable_papi" = xyes && test $for_windows = no])

  AS_IF([test -r "$with_papi_source"], [],
    [AC_MSG_ERROR([--with-papi-source must name the tarball or the folder of a PAPI release.])])
  AC_MSG_CHECKING([for PAPI's version])
  PAPI_VERSION=`$SHELL "$srcdir/scripts/unpack-papi.sh" "$with_papi_source" papi` ||
    AC_MSG_ERROR([$with_papi_source is not a PAPI release.])
  AC_MSG_RESULT([$PAPI_VERSION])
  AS_VERSION_COMPARE([$PAPI_VERSION], [7.0.0], [AC_MSG_ERROR([countwise needs PAPI 7.0.0 or later.])])
  AC_SUBST([PAPI_VERSION])
  AC_SUBST([PAPI_RELEASE], [`realpath "$with_papi_source"`])
  AC_SUBST([PAPI_SOURCE], ['$(abs_builddir)/papi'])
  AC_SUBST([PAPI_COMPONENTS], [$with_papi_components])
  AS_IF([test "x$enable_papi" = xyes], [
    COUNTWISE_REPORT([PAPI], [on, $PAPI_VERSION, with the components `echo countwise $with_papi_components`])
    dnl As PAPI's configure looks for it.
    AC_CHECK_PROGS([papi_fortran], [xlf ifort gfortran f95 f90 f77], [$F77])
    AS_IF([test "$cross_compiling" = yes], [],
      [test -n "${F77:-$papi_fortran}"], [COUNTWISE_REPORT([PAPI for Fortran], [on, with ${F77:-$papi_fortran}])],
      [COUNTWISE_REPORT([PAPI for Fortran], [off, since no Fortran compiler was found: set F77])])
  ], [COUNTWISE_REPORT([PAPI], [off, since --disable-papi was given])])

  dnl PAPI finds these answers by running programs, which a cross build cannot do.
  AS_IF([test "x$cross_compiling" = xyes], [
    AS_CASE([$host_cpu], [powerpc*], [papi_arch=ppc64le papi_cpu=POWER10],
                         [aarch64], [papi_arch=aarch64 papi_cpu=arm],
                         [papi_arch=$host_cpu papi_cpu=x86])
    PAPI_CROSS_FLAGS="--host=$host_alias --with-arch=$papi_arch --with-CPU=$papi_cpu --with-ffsll"
    AS_VAR_APPEND([PAPI_CROSS_FLAGS], [" --with-walltimer=clock_realtime --with-tls=__thread"])
    AS_VAR_APPEND([PAPI_CROSS_FLAGS], [" --with-virtualtimer=clock_thread_cputime_id"])
    for component in perf_event_uncore countwise sysdetect $with_papi_components; do
      AS_VAR_APPEND([PAPI_CROSS_FLAGS], [" ac_cv_file_components_${component}_papi_${component}_presets_h=no"])
    done])
  AC_SUBST([PAPI_CROSS_FLAGS])
])

# Chooses between the libpfm4 in the PAPI release and the system's.
AC_DEFUN([COUNTWISE_LIBPFM4], [
  AC_ARG_WITH([system-libpfm4],
    [AS_HELP_STRING([--with-system-libpfm4], [use the installed libpfm4 instead of the PAPI release's])])
  AS_IF([test "x$enable_papi" != xyes], [with_system_libpfm4=yes])
  AM_CONDITIONAL([BUNDLED_LIBPFM4], [test "x$with_system_libpfm4" != xyes && test $for_windows = no])
  AS_IF([test $for_windows = yes], [], [test "x$with_system_libpfm4" = xyes], [
    COUNTWISE_REQUIRE_HEADER([perfmon/pfmlib.h], [libpfm4-dev], [libpfm-devel])
    PFM_LIBS=-lpfm
    COUNTWISE_REPORT([libpfm4], [the system's])
  ], [
    PFM_CFLAGS='-Ipapi/src/libpfm4/include'
    PFM_LIBS='-L$(abs_builddir)/papi/src/libpfm4/lib -lpfm'
    COUNTWISE_REPORT([libpfm4], [the PAPI release's])
  ])
  AC_SUBST([PFM_CFLAGS])
  AC_SUBST([PFM_LIBS])
])

# What a static link needs for hwloc. Debian's hwloc wants libudev, of which Debian has no static library.
AC_DEFUN([COUNTWISE_STATIC_HWLOC], [
  HWLOC_STATIC_LIBS=`echo $HWLOC_LIBS \`$PKG_CONFIG --static --libs-only-l hwloc 2>&AS_MESSAGE_LOG_FD | sed 's/-lhwloc//'\``
  no_static_udev=no
  AS_CASE(["$HWLOC_STATIC_LIBS `$CC -print-file-name=libudev.a`"], [*-ludev*' libudev.a'], [
    no_static_udev=yes
    HWLOC_STATIC_LIBS=`echo $HWLOC_STATIC_LIBS | sed 's/-ludev/-lcountwise-noudev/'`])
  AM_CONDITIONAL([NO_STATIC_UDEV], [test $no_static_udev = yes])
  AC_SUBST([HWLOC_STATIC_LIBS])
])

# Names and lines in the profiles of countwise record. Only the command links it.
AC_DEFUN([COUNTWISE_ELFUTILS], [
  AC_ARG_WITH([elfutils],
    [AS_HELP_STRING([--without-elfutils], [have countwise record give offsets instead of functions and lines])])
  AS_IF([test $for_windows = yes], [countwise_fault="Windows has DbgHelp in its place"],
    [test "x$with_elfutils" = xno], [countwise_fault="--without-elfutils was given"], [
    COUNTWISE_FIND_LIBRARY([ELFUTILS], [libdw], [0.171], [-ldw -lelf], [AC_LANG_PROGRAM([[#include <elfutils/libdwelf.h>
      #include <elfutils/libdwfl.h>]], [[elf_version(EV_CURRENT); dwarf_get_units(0, 0, 0, 0, 0, 0, 0);]])])
    countwise_remedy="Install libdw-dev (Debian) or elfutils-devel (RHEL), or add its lib/pkgconfig to PKG_CONFIG_PATH."
    AS_IF([test -z "$countwise_fault"], [],
      [test "x$with_elfutils" = xyes], [AC_MSG_ERROR([elfutils was asked for, but $countwise_fault. $countwise_remedy])],
      [countwise_warning="elfutils is left out, since $countwise_fault.
Profiles will have no functions, lines or call stacks.
$countwise_remedy"])])
  AS_IF([test -z "$countwise_fault"], [
    have_elfutils=yes
    COUNTWISE_REPORT([elfutils], [on, with `echo $ELFUTILS_LIBS`])
  ], [
    have_elfutils=no ELFUTILS_CFLAGS= ELFUTILS_LIBS=
    COUNTWISE_REPORT([elfutils], [off, since $countwise_fault])])
  AM_CONDITIONAL([HAVE_ELFUTILS], [test $have_elfutils = yes])
])
