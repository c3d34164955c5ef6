if !WINDOWS
profilerexecdir = $(pkglibdir)
profilerexec_LTLIBRARIES = libcountwise-profile.la
endif
libcountwise_profile_la_SOURCES = \
  preload/profile/counters.c \
  preload/profile/gomp.c \
  preload/profile/io.c \
  preload/profile/ledger.c \
  preload/profile/mpi_call.c preload/profile/mpi_call.h \
  preload/profile/mpi_library.c \
  preload/profile/ompt.c \
  preload/profile/profile.h \
  preload/profile/spans.c \
  preload/profile/symbols.c \
  preload/profile/teams.c \
  preload/profile/threads.c
nodist_libcountwise_profile_la_SOURCES = mpi_wrappers.c
libcountwise_profile_la_CPPFLAGS = -I$(srcdir)/src -I$(srcdir)/preload/profile -D_GNU_SOURCE
# Exceptions, and the cancelling of a thread, unwind through it.
libcountwise_profile_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fasynchronous-unwind-tables -pthread
libcountwise_profile_la_LIBTOOLFLAGS = --tag=disable-static
libcountwise_profile_la_LDFLAGS = -module -avoid-version -Wl,-z,now
libcountwise_profile_la_LIBADD = -ldl

mpi_wrappers.c: preload/profile/mpi_wrappers.awk preload/profile/mpi_functions.tsv
	$(AM_V_GEN)$(AWK) -f $^ > $@.partial && mv $@.partial $@
CLEANFILES += mpi_wrappers.c
EXTRA_DIST += preload/profile/mpi_wrappers.awk preload/profile/mpi_functions.tsv
