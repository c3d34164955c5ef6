libinternal_la_SOURCES += \
  src/backend/backend.hpp \
  src/backend/data_sampling.hpp \
  src/backend/host_backend.hpp \
  src/backend/plain_counts.cpp src/backend/plain_counts.hpp \
  src/backend/sampling.hpp

# On Linux only the unit tests have these.
WPERF_FILES = \
  src/backend/wperf/by_core.cpp src/backend/wperf/by_core.hpp \
  src/backend/wperf/core_counters.cpp src/backend/wperf/core_counters.hpp \
  src/backend/wperf/core_sampler.cpp src/backend/wperf/core_sampler.hpp \
  src/backend/wperf/driver.cpp src/backend/wperf/driver.hpp \
  src/backend/wperf/layout.cpp src/backend/wperf/layout.hpp \
  src/backend/wperf/program.cpp src/backend/wperf/program.hpp \
  src/backend/wperf/program_backend.cpp src/backend/wperf/program_backend.hpp \
  src/backend/wperf/program_output.cpp src/backend/wperf/program_output.hpp \
  src/backend/wperf/program_sampler.cpp src/backend/wperf/program_sampler.hpp \
  src/backend/wperf/protocol.hpp src/backend/wperf/system.hpp \
  src/backend/wperf/wperf_backend.cpp src/backend/wperf/wperf_backend.hpp

if WINDOWS
libinternal_la_SOURCES += $(WPERF_FILES) \
  src/backend/wperf/child_windows.cpp src/backend/wperf/child_windows.hpp \
  src/backend/wperf/route_windows.cpp \
  src/backend/wperf/system_windows.cpp
else
libinternal_la_SOURCES += \
  src/backend/perf/attributes.cpp src/backend/perf/attributes.hpp \
  src/backend/perf/descriptor.cpp src/backend/perf/descriptor.hpp \
  src/backend/perf/perf_counters.cpp src/backend/perf/perf_counters.hpp \
  src/backend/perf/diagnosis.cpp src/backend/perf/diagnosis.hpp \
  src/backend/perf/kernel.hpp src/backend/perf/linux_kernel.cpp \
  src/backend/perf/perf_sampler.cpp \
  src/backend/perf/record_cursor.hpp \
  src/backend/perf/records.cpp src/backend/perf/records.hpp \
  src/backend/perf/sensor_reader.cpp src/backend/perf/sensor_reader.hpp \
  src/backend/perf/ring.cpp src/backend/perf/ring.hpp \
  src/backend/perf/ring_plan.cpp src/backend/perf/ring_plan.hpp \
  src/backend/perf/open_group.cpp src/backend/perf/open_group.hpp \
  src/backend/perf/overflow_source.cpp src/backend/perf/overflow_source.hpp \
  src/backend/perf/perf_backend.cpp src/backend/perf/perf_backend.hpp
libcommand_la_SOURCES += \
  src/backend/data_events.cpp src/backend/data_events.hpp \
  src/backend/perf/data_decoding.cpp src/backend/perf/data_decoding.hpp \
  src/backend/perf/data_records.cpp src/backend/perf/data_records.hpp \
  src/backend/perf/data_sampler.cpp src/backend/perf/data_sampler.hpp \
  src/backend/perf/linux_memory_system.cpp
endif
