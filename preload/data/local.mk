if !WINDOWS
trackerexecdir = $(pkglibdir)
trackerexec_LTLIBRARIES = libcountwise-data.la libcountwise-data-new.la
endif
libcountwise_data_la_SOURCES = \
  preload/data/log.c \
  preload/data/malloc.c \
  preload/data/mappings.c \
  preload/data/tracked.c preload/data/tracker.h
# Without -fno-builtin, the compiler may turn the body of one allocation function into a call of another.
libcountwise_data_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-builtin -fasynchronous-unwind-tables -pthread
libcountwise_data_la_LIBTOOLFLAGS = --tag=disable-static
libcountwise_data_la_LIBADD = -ldl
# It has an unwinder of its own, since the program's may call malloc() while it holds a lock.
libcountwise_data_la_LDFLAGS = -module -avoid-version -pthread -Wc,-static-libgcc -Wl,-z,now

# The same with C++'s operators, only for an allocator that has its own. Anywhere else they would displace
# those of a library that the program loads later.
libcountwise_data_new_la_SOURCES = $(libcountwise_data_la_SOURCES) preload/data/operators.c
libcountwise_data_new_la_CFLAGS = $(libcountwise_data_la_CFLAGS)
libcountwise_data_new_la_LIBTOOLFLAGS = $(libcountwise_data_la_LIBTOOLFLAGS)
libcountwise_data_new_la_LIBADD = $(libcountwise_data_la_LIBADD)
libcountwise_data_new_la_LDFLAGS = $(libcountwise_data_la_LDFLAGS)
