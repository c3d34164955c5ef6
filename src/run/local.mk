# Only the command links these.
libcommand_la_SOURCES += \
  src/run/aggregate.cpp src/run/aggregate.hpp \
  src/run/command_regions.cpp src/run/command_regions.hpp \
  src/run/control.cpp src/run/control.hpp \
  src/run/counting.cpp src/run/counting.hpp \
  src/run/passes.cpp src/run/passes.hpp \
  src/run/process.hpp \
  src/run/record.cpp src/run/record.hpp \
  src/run/run_options.hpp \
  src/run/stat.cpp src/run/stat.hpp \
  src/run/targets.cpp src/run/targets.hpp

if WINDOWS
libcommand_la_SOURCES += src/run/process_windows.cpp
else
libcommand_la_SOURCES += src/run/process_linux.cpp
endif
