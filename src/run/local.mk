# Only the command links these.
libcommand_la_SOURCES += \
  src/run/launch_line.cpp src/run/launch_line.hpp \
  src/run/process.hpp \
  src/run/run_loop.cpp src/run/run_loop.hpp \
  src/run/run_options.hpp
TABLES += data/launcher-options.tsv

if WINDOWS
libcommand_la_SOURCES += src/run/process_windows.cpp
else
libcommand_la_SOURCES += \
  src/run/input_linux.cpp src/run/process_linux.cpp \
  src/run/signals_linux.cpp src/run/signals_linux.hpp
endif
