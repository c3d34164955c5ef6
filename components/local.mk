# Builds the copy of PAPI that configure left in papi/, with the component dropped in and nothing patched.
# PAPI installs into papi/stage, from where `make install` and `make uninstall` take their list of files.

COMPONENT_FILES = $(srcdir)/components/countwise/Rules.countwise \
  $(wildcard $(srcdir)/components/countwise/*.[ch])
EXTRA_DIST += $(COMPONENT_FILES)

# PAPI's makefiles print every command, so their output is shown only on failure.
logged = > $@.log 2>&1 || { tail -n 40 $@.log; exit 1; }

if BUNDLED_LIBPFM4
PAPI_PFM_FOLDERS = PFM_INC_PATH=libpfm4/include PFM_LIB_PATH=libpfm4/lib
# SOBJS: one position-independent compilation serves both libraries.
PFM_MAKEFLAGS = CC='$(CC)' AR='$(AR)' ARCH=$(subst powerpc64le,powerpc,$(host_cpu)) DBG= \
  OPTIM='$(CFLAGS) -fPIC' SOBJS='$$(OBJS)' LDCONFIG=true DESTDIR='$(abs_builddir)/papi/stage' LIBDIR=/lib INCDIR=/include
EXTRA_libinternal_la_DEPENDENCIES = papi/libpfm4.stamp
AM_TESTS_ENVIRONMENT = export LD_LIBRARY_PATH="$(abs_builddir)/papi/src/libpfm4/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}";

papi/libpfm4.stamp:
	$(AM_V_GEN)(cd papi/src/libpfm4/lib && $(MAKE) $(PFM_MAKEFLAGS) install && \
	  cd ../include && $(MAKE) $(PFM_MAKEFLAGS) install) $(logged)
	@touch $@
else
PAPI_PFM_FOLDERS = PFM_INC_PATH=. PFM_LIB_PATH=.
endif

if BUILD_PAPI
# Given no objects of libpfm4's, and its own objects for sources, PAPI compiles each file once for both
# libraries. LDFLAGS replaces a run path into the build tree.
PAPI_MAKEFLAGS = PFM_ROOT= PFM_OBJS= $(PAPI_PFM_FOLDERS) SOURCES='$$(OBJECTS)' \
  COUNTWISE_CFLAGS='$(AM_CFLAGS)' COUNTWISE_LIBS='-L$(abs_builddir)/.libs -lcountwise' \
  LDFLAGS='$(LDFLAGS) -pthread -ldl -Wl,--enable-new-dtags,-rpath,$(libdir) \
    -Wl,-rpath-link,$(abs_builddir)/.libs:$(abs_builddir)/papi/src/libpfm4/lib:$(LINK_PATH)'
PAPI_STAGE_FLAGS = DESTDIR='$(abs_builddir)/papi/stage' BINDIR=/bin INCDIR=/include LIBDIR=/lib MANDIR=/man \
  DATADIR=/data

papi/configure.stamp:
	$(AM_V_GEN)$(MKDIR_P) papi/src/components/countwise
	@(cd papi/src && ./configure --prefix='$(prefix)' --libdir='$(libdir)' --datadir='$(datadir)' \
	  --with-components='countwise $(PAPI_COMPONENTS)' \
	  --with-libsde=$(if $(filter sde,$(PAPI_COMPONENTS)),yes,no) \
	  --with-pe-incdir=perfmon --with-shlib-tools --with-tests=no $(PAPI_CROSS_FLAGS) \
	  CC='$(CC)' AR='$(AR)' CFLAGS='$(CPPFLAGS) $(CFLAGS) -fPIC' LDFLAGS='$(LDFLAGS)') $(logged)
	@touch $@

ADAPTER_FILES = $(COMPONENT_FILES) $(wildcard $(srcdir)/src/api/countwise*.h)

papi/build.stamp: papi/configure.stamp $(ADAPTER_FILES) | libcountwise.la
	$(AM_V_GEN)rm -f papi/src/components/countwise/* && cp $(ADAPTER_FILES) papi/src/components/countwise
	@(cd papi/src && $(MAKE) $(PAPI_MAKEFLAGS) static shared libsde && \
	  $(MAKE) $(PAPI_MAKEFLAGS) utils && \
	  $(MAKE) $(PAPI_MAKEFLAGS) $(PAPI_STAGE_FLAGS) install-lib install-utils install-man install-hl-scripts) \
	  $(logged)
	@touch $@

# PAPI's archive lacks libcountwise, and what that needs.
papi/archive.stamp: papi/build.stamp libcountwise.a packaging/no_udev.c $(wildcard $(srcdir)/packaging/archive/*)
	$(AM_V_GEN)CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' CXXFLAGS='$(CXXFLAGS)' LDFLAGS='$(LDFLAGS)' AR='$(AR)' \
	  NM='$(NM)' HWLOC_LIBS='$(HWLOC_LIBS)' PFM_LIBS='$(PFM_LIBS)' WANTED_SYMBOLS='$(FORTRAN_THREAD_CALLS)' \
	  $(SHELL) $(srcdir)/packaging/archive/complete.sh papi/src/libpapi.a libcountwise.a papi/stage/lib $(logged)
	@touch $@

STAGED_FOLDERS = bin '$(DESTDIR)$(bindir)' include '$(DESTDIR)$(includedir)' lib '$(DESTDIR)$(libdir)' \
  man '$(DESTDIR)$(mandir)' data '$(DESTDIR)$(datadir)/papi'

all-local: papi/archive.stamp

install-data-local: papi/archive.stamp
	$(SHELL) $(srcdir)/scripts/staged-files.sh install papi/stage $(STAGED_FOLDERS)

uninstall-local: papi/archive.stamp
	$(SHELL) $(srcdir)/scripts/staged-files.sh uninstall papi/stage $(STAGED_FOLDERS)
endif

# A site can add this folder to its own build of PAPI.
componentdir = $(pkgdatadir)/components/countwise
component_DATA = $(COMPONENT_FILES)

clean-local:
	rm -rf papi/stage papi/*.stamp* guest-tools.d
	test ! -d papi || find papi \( -name '*.[oa]' -o -name '*.so' -o -name '*.so.*' \) -delete

distclean-local:
	rm -rf papi
