# The files through which other builds and shells find an installation.
pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/countwise
modulefiledir = $(datadir)/modulefiles/countwise

if !WINDOWS
pkgconfig_DATA = packaging/countwise.pc
cmake_DATA = packaging/countwise-config.cmake packaging/countwise-config-version.cmake
modulefile_DATA = packaging/$(VERSION)
if BUILD_PAPI
pkgconfig_DATA += packaging/papi.pc
endif

bin_SCRIPTS = packaging/countwise-fetch-events
dist_man3_MANS = src/api/countwise.3
manualdir = $(docdir)/docs
dist_doc_DATA = README.md CHANGELOG.md
manual_DATA = $(wildcard $(srcdir)/docs/*)
endif

if NO_STATIC_UDEV
lib_LIBRARIES = libcountwise-noudev.a
libcountwise_noudev_a_SOURCES = packaging/no_udev.c
libcountwise_noudev_a_CFLAGS = $(AM_CFLAGS) -fPIC
endif

# libtool's description of the library names the build tree, so it is not kept.
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)'/libcountwise*.la

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)'/libcountwise.so* '$(DESTDIR)$(libdir)'/libcountwise-render.so

EXTRA_DIST += packaging/countwise-fetch-events.in packaging/countwise.pc.in packaging/papi.pc.in \
  packaging/countwise-config.cmake.in packaging/countwise-config-version.cmake.in packaging/modulefile.in \
  packaging/countwise.spec packaging/spack packaging/archive packaging/no_udev.c
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(modulefile_DATA) $(bin_SCRIPTS)

# libgfortran.a refers to these weakly, and calls them all once a program has any use for threads.
FORTRAN_THREAD_CALLS = pthread_cond_broadcast pthread_cond_destroy pthread_cond_init pthread_cond_wait \
  pthread_create pthread_getspecific pthread_join pthread_key_create pthread_key_delete pthread_mutex_destroy \
  pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_self \
  pthread_setspecific
# What a C or Fortran program must add to libcountwise.a.
STATIC_LIBS = -lpfm $(HWLOC_STATIC_LIBS) $(HWLOC_RUN_PATH) -lstdc++ -lm -ldl -pthread $(FORTRAN_THREAD_CALLS:%=-Wl,-u,%)

FILLED_VARIABLES = prefix bindir libdir includedir mandir docdir pkgdatadir VERSION PAPI_VERSION STATIC_LIBS LINK_PATH
fill_template = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
  sed $(foreach name,$(FILLED_VARIABLES),-e 's|[@]$(name)[@]|$($(name))|g') $< > $@

packaging/%: packaging/%.in Makefile
	$(fill_template)

packaging/$(VERSION): packaging/modulefile.in Makefile
	$(fill_template)
