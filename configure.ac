AC_INIT([countwise], [0.3.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CANONICAL_HOST
dnl PAPI's own build needs GNU make, so this one may use it too.
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AM_PROG_AR
LT_INIT
dnl libtool 2.4.7 loses the folder of "-L FOLDER", as conda-forge's GCC writes it, and -L then takes crtendS.o for one.
postdeps_CXX=`printf '%s\n' $postdeps_CXX | grep -vx -e -L | xargs`
AC_LANG([C++])

AS_CASE([$host_os], [mingw*], [for_windows=yes], [for_windows=no])
AM_CONDITIONAL([WINDOWS], [test $for_windows = yes])
AC_ARG_VAR([WINDRES], [for Windows, the resource compiler, called with the input and the output])
AC_CHECK_TOOL([WINDRES], [windres])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings in the sources as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([unity-build],
  [AS_HELP_STRING([--disable-unity-build], [compile file by file, and not each folder as one file])])
AM_CONDITIONAL([UNITY_BUILD], [test "x$enable_unity_build" != xno])
AC_ARG_VAR([COMMAND_CXXFLAGS], [more flags for the code that only the countwise command has])

PKG_PROG_PKG_CONFIG
COUNTWISE_CXX20
COUNTWISE_HWLOC
COUNTWISE_STATIC_HWLOC
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])
COUNTWISE_REQUIRE_HEADER([fmt/core.h], [libfmt-dev], [fmt-devel], [fmt])
COUNTWISE_REQUIRE_HEADER([nlohmann/json_fwd.hpp], [nlohmann-json3-dev], [json-devel], [nlohmann_json])
COUNTWISE_REQUIRE_HEADER([CLI/Version.hpp], [libcli11-dev], [cli11-devel], [CLI11])

COUNTWISE_PAPI
COUNTWISE_LIBPFM4
COUNTWISE_ELFUTILS
AS_IF([test $have_check = yes], [COUNTWISE_REPORT([Unit tests], [on])],
  [COUNTWISE_REPORT([Unit tests], [off, since pkg-config does not find Check])])
COUNTWISE_LIBRARY_PATHS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([countwise $PACKAGE_VERSION will be installed in $prefix$countwise_summary])
AS_IF([test -n "$countwise_warning"], [AC_MSG_WARN([$countwise_warning])])
