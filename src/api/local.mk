libinternal_la_SOURCES += \
  src/api/component.cpp \
  src/api/event_set.cpp src/api/event_set.hpp \
  src/api/event_registry.cpp src/api/event_registry.hpp \
  src/api/messages.cpp src/api/messages.hpp \
  src/api/packed_topdown.cpp src/api/packed_topdown.hpp \
  src/api/papi_event.cpp src/api/papi_event.hpp \
  src/api/papi_presets.cpp src/api/papi_presets.hpp \
  src/api/set_layout.cpp src/api/set_layout.hpp \
  src/api/tried_plans.cpp src/api/tried_plans.hpp \
  src/api/warning.cpp src/api/warning.hpp

include_HEADERS += src/api/countwise.h src/api/countwise_component.h src/api/countwise.f90

# The calls of regions need a countwise_render, which is libreport's own or one that loads it.
noinst_LTLIBRARIES += libregions.la
libregions_la_SOURCES = src/api/data_names.c src/api/region_calls.cpp src/api/renderer.h
libregions_la_LIBTOOLFLAGS = --tag=disable-static
libreport_la_SOURCES += src/api/renderer.cpp

# On Windows they are part of papi.dll.
if !WINDOWS
lib_LTLIBRARIES += libcountwise.la libcountwise-render.la
archivedir = $(libdir)
archive_DATA = libcountwise.a
CLEANFILES += libcountwise.a
endif
libcountwise_la_SOURCES = src/api/renderer_loader.cpp
libcountwise_la_LIBTOOLFLAGS = --tag=disable-static
libcountwise_la_LIBADD = libregions.la libinternal.la -ldl
# nodelete: after a dlclose, threads that end and exit() still call into it.
libcountwise_la_LDFLAGS = -version-info 0:0:0 -pthread -Wl,-z,nodelete -Wl,--version-script=$(srcdir)/src/api/exports.map
EXTRA_libcountwise_la_DEPENDENCIES = src/api/exports.map
EXTRA_DIST += src/api/exports.map src/api/renderer.map

libcountwise_render_la_SOURCES =
# Has libtool link with the C++ compiler.
nodist_EXTRA_libcountwise_render_la_SOURCES = none.cpp
libcountwise_render_la_LIBTOOLFLAGS = --tag=disable-static
libcountwise_render_la_LIBADD = libreport.la libinternal.la
libcountwise_render_la_LDFLAGS = -module -avoid-version -pthread -Wl,--version-script=$(srcdir)/src/api/renderer.map
EXTRA_libcountwise_render_la_DEPENDENCIES = src/api/renderer.map

libcountwise.a: libregions.la libreport.la libinternal.la
	$(AM_V_GEN){ echo 'create $@' && printf 'addlib .libs/%s\n' $(^:.la=.a) && echo save; } | $(AR) -M && $(RANLIB) $@
