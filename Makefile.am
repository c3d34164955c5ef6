ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/src $(HWLOC_CFLAGS) $(PFM_CFLAGS)
AM_CXXFLAGS = -std=c++20 -Wall -Wextra $(WERROR) -fvisibility=hidden -fvisibility-inlines-hidden -pthread
ARFLAGS = cr
AM_CFLAGS = -Wall -Wextra $(WERROR)

# What libcountwise is made of. The command and the unit tests link it too.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES =
libinternal_la_LIBADD = $(HWLOC_LIBS) $(PFM_LIBS)
# One position-independent compilation serves both the shared and the static library.
libinternal_la_LIBTOOLFLAGS = --tag=disable-static

# What reads, analyses and shows results. A program loads it only to show its regions.
noinst_LTLIBRARIES += libreport.la
libreport_la_SOURCES =
libreport_la_LIBTOOLFLAGS = --tag=disable-static

# What only the command needs, so that neither it nor elfutils is loaded into every rank.
noinst_LTLIBRARIES += libcommand.la
libcommand_la_SOURCES =
libcommand_la_CPPFLAGS = $(AM_CPPFLAGS) $(ELFUTILS_CFLAGS)
libcommand_la_LIBADD = $(ELFUTILS_LIBS)
libcommand_la_LIBTOOLFLAGS = --tag=disable-static

lib_LTLIBRARIES =
bin_PROGRAMS =
include_HEADERS =
check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_PROGRAMS =
# Those of EXTRA_PROGRAMS that tests/scripts find on their PATH, natively and in the guests.
# Automake reserves the name GUEST_PROGRAMS.
GUEST_TOOLS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE setup.sh docs examples scripts

AM_DISTCHECK_CONFIGURE_FLAGS = --with-papi-source='$(PAPI_RELEASE)' $(if $(WERROR),--enable-werror) \
  $(if $(UNITS),,--disable-unity-build) CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' CXXFLAGS='$(CXXFLAGS)'

# Files that are compiled into the library, so that a job's ranks do not open them: see core/tables.hpp.
TABLES =
GENERATED_TABLES =

include src/core/local.mk
include src/machine/local.mk
include src/pmu/local.mk
include src/catalog/local.mk
include src/metric/local.mk
include src/plan/local.mk
include src/backend/local.mk
include src/estimate/local.mk
include src/count/local.mk
include src/dataset/local.mk
include src/store/local.mk
include src/region/local.mk
include src/symbols/local.mk
include src/run/local.mk
include src/collect/local.mk
include src/probe/local.mk
include src/analysis/local.mk
include src/render/local.mk
include web/local.mk
include src/api/local.mk
include src/local.mk
include preload/profile/local.mk
include preload/data/local.mk
include utils/local.mk
include components/local.mk
include components/countwise/windows/local.mk
include packaging/local.mk
include tests/local.mk

unity/libcommand_la/% unity/libreport_la/% unity/countwise/%: override CXXFLAGS += $(COMMAND_CXXFLAGS)

# This must be the last variable.
if UNITY_BUILD
READ_UNITY_RULES := $(eval include $(srcdir)/scripts/unity.mk)
endif
