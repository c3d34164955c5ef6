LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh

TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests $(CHECK_CFLAGS) -DSOURCE_DIR='"$(srcdir)"'
TEST_CXXFLAGS = -std=c++20 -Wall -Wextra -pthread
TEST_LIBS = tests/libharness.la libcommand.la libreport.la libinternal.la $(CHECK_LIBS)

include tests/fakes/local.mk
include tests/bench/estimate.mk
include tests/unit/plan/local.mk
include tests/windows/local.mk

if HAVE_CHECK
check_LTLIBRARIES += tests/libharness.la
tests_libharness_la_SOURCES = tests/unit/harness.cpp tests/unit/harness.hpp
tests_libharness_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_libharness_la_CXXFLAGS = $(TEST_CXXFLAGS)
tests_libharness_la_LIBTOOLFLAGS = --tag=disable-static

include tests/unit/core/local.mk
include tests/unit/catalog/local.mk
include tests/unit/metric/local.mk
include tests/unit/count/local.mk
include tests/unit/count/property.mk
include tests/unit/probe/local.mk
include tests/unit/report/local.mk
include tests/unit/dataset/local.mk
include tests/unit/data/local.mk
include tests/unit/profile/local.mk
include tests/unit/wperf/local.mk
endif

# Optimising the tests themselves would cost more time than it saves.
tests/unit/%.o tests/unit/%.lo unity/tests_%.o: override CXXFLAGS += -O0

EXTRA_DIST += tests/clients tests/cluster tests/parallel tests/oracle tests/scripts tests/released tests/machines tests/upstream tests/kernel tests/kernel_mix tests/bench/cost.sh \
  tests/readers tests/bench/ceilings.sh tests/bench/rank-cost.sh tests/bench/data.sh tests/bench/profile.sh tests/bench/mpi_call_cost.c tests/bench/melt.lammps
# Not beside their tests, where a build without Check would leave them out.
EXTRA_DIST += tests/unit/dataset/samples tests/unit/profile/samples tests/unit/probe/reports tests/fuzz/event_name.dict \
  tests/fuzz/metric.dict
CLEANFILES += $(EXTRA_PROGRAMS)

.PHONY: guest-tools
guest-tools: $(GUEST_TOOLS)
	@$(MKDIR_P) guest-tools.d
	@for tool in $^; do $(LIBTOOL) --quiet --mode=install $(INSTALL) $$tool '$(abs_builddir)/guest-tools.d' || exit; done
