# Only the command links these.
libcommand_la_SOURCES += \
  src/collect/aggregate.cpp src/collect/aggregate.hpp \
  src/collect/choice.cpp src/collect/choice.hpp \
  src/collect/command_regions.cpp src/collect/command_regions.hpp \
  src/collect/control.cpp src/collect/control.hpp \
  src/collect/counts.cpp src/collect/counts.hpp \
  src/collect/cpu_times.cpp src/collect/cpu_times.hpp \
  src/collect/passes.cpp src/collect/passes.hpp \
  src/collect/samples.cpp src/collect/samples.hpp \
  src/collect/stat.cpp src/collect/stat.hpp \
  src/collect/targets.cpp src/collect/targets.hpp

libcommand_la_SOURCES += src/collect/job_profile.hpp src/collect/resources.hpp src/collect/thread_watch.hpp
if WINDOWS
libcommand_la_SOURCES += src/collect/job_profile_windows.cpp
else
libcommand_la_SOURCES += \
  src/collect/job_profile_linux.cpp \
  src/collect/job_samples.hpp src/collect/job_samples_linux.cpp \
  src/collect/ledger.h src/collect/ledger_file.hpp src/collect/ledger_file_linux.cpp \
  src/collect/resources_linux.cpp \
  src/collect/site_rows_linux.cpp \
  src/collect/thread_counts.hpp src/collect/thread_counts_linux.cpp \
  src/collect/thread_watch_linux.cpp \
  src/collect/time_rows.hpp src/collect/time_rows_linux.cpp
endif

if !WINDOWS
libcommand_la_SOURCES += src/collect/preload.hpp src/collect/preload_linux.cpp
endif
# Only this file depends on the prefix.
%-preload_linux.lo: AM_CPPFLAGS += -DPRELOAD_FOLDER='"$(pkglibdir)"' -DCOMMAND_FOLDER='"$(bindir)"'

libcommand_la_SOURCES += src/collect/data.hpp
if WINDOWS
libcommand_la_SOURCES += src/collect/data_windows.cpp
else
libcommand_la_SOURCES += \
  src/collect/allocation_log.hpp src/collect/allocation_log_linux.cpp src/collect/allocation_messages.h \
  src/collect/data_linux.cpp
endif
