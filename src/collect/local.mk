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

if !WINDOWS
libcommand_la_SOURCES += src/collect/preload.hpp src/collect/preload_linux.cpp
endif
# Only this file depends on the prefix.
%-preload_linux.lo: AM_CPPFLAGS += -DPRELOAD_FOLDER='"$(pkglibdir)"' -DCOMMAND_FOLDER='"$(bindir)"'
