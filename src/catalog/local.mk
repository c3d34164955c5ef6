libinternal_la_SOURCES += \
  src/catalog/catalog.cpp src/catalog/catalog.hpp \
  src/catalog/event_name.cpp src/catalog/event_name.hpp \
  src/catalog/event_table.cpp src/catalog/event_table.hpp \
  src/catalog/kernel_events.cpp \
  src/catalog/native_tables.cpp \
  src/catalog/outside_tables.cpp \
  src/catalog/pmu_events.cpp src/catalog/pmu_events.hpp \
  src/catalog/pmus.cpp src/catalog/pmus.hpp \
  src/catalog/provider.hpp \
  src/catalog/shared_events.cpp src/catalog/shared_events.hpp

if WINDOWS
libinternal_la_SOURCES += src/catalog/libpfm_windows.cpp
else
libinternal_la_SOURCES += src/catalog/libpfm_linux.cpp
endif

TABLES += data/kernel-events.tsv

# One object alone depends on the prefix.
%-catalog.lo: AM_CPPFLAGS += -DCOUNTWISE_DATA_DIR='"$(pkgdatadir)"'
