libinternal_la_SOURCES += \
  src/catalog/catalog.cpp src/catalog/catalog.hpp \
  src/catalog/event_name.cpp src/catalog/event_name.hpp \
  src/catalog/event_table.cpp src/catalog/event_table.hpp \
  src/catalog/kernel_events.cpp \
  src/catalog/native_tables.cpp \
  src/catalog/outside_tables.cpp \
  src/catalog/pmu_events.cpp src/catalog/pmu_events.hpp \
  src/catalog/pmus.cpp src/catalog/pmus.hpp \
  src/catalog/provider.hpp

if WINDOWS
libinternal_la_SOURCES += src/catalog/libpfm_windows.cpp
else
libinternal_la_SOURCES += src/catalog/libpfm_linux.cpp
endif

TABLES += data/event-codes.tsv data/event-factors.tsv data/kernel-events.tsv data/libpfm-pmus.tsv \
  data/power10-events.tsv

# libpfm4's Power and Arm events, which its builds for other CPUs leave out.
# A core that is newer than the PAPI release gets an empty table.
libpfm_tables = power9.tsv power10.tsv arm_n1.tsv arm_n2.tsv arm_n3.tsv arm_v1.tsv arm_v2.tsv arm_v3.tsv
libpfm_headers = $(PAPI_SOURCE)/src/libpfm4/lib/events
GENERATED_TABLES += $(libpfm_tables) arm_architectural.tsv
EXTRA_DIST += scripts/libpfm-table.awk

$(libpfm_tables): scripts/libpfm-table.awk
	$(AM_V_GEN)header="$(libpfm_headers)/$$(echo $@ | sed 's/^arm_/arm_neoverse_/; s/\.tsv$$/_events.h/')"; \
	  test -f "$$header" || header=/dev/null; \
	  $(AWK) -f $(srcdir)/scripts/libpfm-table.awk "$$header" > $@.tmp && mv $@.tmp $@

arm_architectural.tsv: scripts/libpfm-table.awk
	$(AM_V_GEN)$(AWK) -v architectural=1 -f $(srcdir)/scripts/libpfm-table.awk \
	  "$(libpfm_headers)/arm_neoverse_n2_events.h" > $@.tmp && mv $@.tmp $@

# One object alone depends on the prefix.
%-catalog.lo: AM_CPPFLAGS += -DCOUNTWISE_DATA_DIR='"$(pkgdatadir)"'
