libinternal_la_SOURCES += \
  src/api/component.cpp \
  src/api/event_set.cpp src/api/event_set.hpp \
  src/api/event_table.cpp src/api/event_table.hpp \
  src/api/messages.cpp src/api/messages.hpp \
  src/api/papi_event.cpp src/api/papi_event.hpp \
  src/api/region_calls.cpp \
  src/api/warning.cpp src/api/warning.hpp

include_HEADERS += src/api/countwise.h src/api/countwise_component.h src/api/countwise.f90

# On Windows it is part of papi.dll.
if !WINDOWS
lib_LTLIBRARIES += libcountwise.la
endif
libcountwise_la_SOURCES =
# Has libtool link with the C++ compiler.
nodist_EXTRA_libcountwise_la_SOURCES = none.cpp
libcountwise_la_LIBADD = libinternal.la
libcountwise_la_LDFLAGS = -version-info 0:0:0 -pthread -Wl,--version-script=$(srcdir)/src/api/exports.map
EXTRA_libcountwise_la_DEPENDENCIES = src/api/exports.map
EXTRA_DIST += src/api/exports.map
