libinternal_la_SOURCES += \
  src/backend/backend.hpp \
  src/backend/host_backend.hpp \
  src/backend/plain_counts.hpp \
  src/backend/wperf/core_counters.cpp src/backend/wperf/core_counters.hpp \
  src/backend/wperf/driver.cpp src/backend/wperf/driver.hpp \
  src/backend/wperf/layout.cpp src/backend/wperf/layout.hpp \
  src/backend/wperf/protocol.hpp src/backend/wperf/system.hpp \
  src/backend/wperf/wperf_backend.cpp src/backend/wperf/wperf_backend.hpp

if WINDOWS
libinternal_la_SOURCES += src/backend/wperf/system_windows.cpp
else
libinternal_la_SOURCES += \
  src/backend/perf/attributes.cpp src/backend/perf/attributes.hpp \
  src/backend/perf/descriptor.cpp src/backend/perf/descriptor.hpp \
  src/backend/perf/perf_counters.cpp src/backend/perf/perf_counters.hpp \
  src/backend/perf/diagnosis.cpp src/backend/perf/diagnosis.hpp \
  src/backend/perf/kernel.hpp src/backend/perf/linux_kernel.cpp \
  src/backend/perf/open_group.cpp src/backend/perf/open_group.hpp \
  src/backend/perf/perf_backend.cpp src/backend/perf/perf_backend.hpp
endif
