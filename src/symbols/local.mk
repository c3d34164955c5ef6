libcommand_la_SOURCES += \
  src/symbols/loaded_code.hpp \
  src/symbols/module_finder.hpp \
  src/symbols/recorder.cpp src/symbols/recorder.hpp \
  src/symbols/recording.cpp src/symbols/recording.hpp \
  src/symbols/rust_names.cpp src/symbols/rust_names.hpp \
  src/symbols/symbols.cpp src/symbols/symbols.hpp \
  src/symbols/unwinder.hpp

if WINDOWS
libcommand_la_SOURCES += src/symbols/loaded_code_windows.cpp src/symbols/module_finder_windows.cpp \
  src/symbols/symbols_windows.cpp src/symbols/unwinder_absent.cpp
libcommand_la_LIBADD += -ldbghelp -lpsapi
else
libcommand_la_SOURCES += src/symbols/elf_symbols.hpp src/symbols/loaded_code_linux.cpp src/symbols/module_finder_linux.cpp \
  src/symbols/perf_map.hpp src/symbols/perf_map_linux.cpp src/symbols/symbols_linux.cpp
libcommand_la_SOURCES += src/symbols/defined_symbols.hpp src/symbols/defined_symbols_linux.cpp
if HAVE_ELFUTILS
libcommand_la_SOURCES += \
  src/symbols/elf_file.cpp src/symbols/elf_file.hpp \
  src/symbols/elf_symbols.cpp \
  src/symbols/frame_rule.cpp src/symbols/frame_rule.hpp \
  src/symbols/inlined_names.cpp src/symbols/inlined_names.hpp \
  src/symbols/unwinder.cpp
else
libcommand_la_SOURCES += src/symbols/elf_symbols_absent.cpp src/symbols/unwinder_absent.cpp
endif
endif

if !WINDOWS
libcommand_la_SOURCES += \
  src/symbols/allocated_variables.cpp src/symbols/allocated_variables.hpp \
  src/symbols/data_recording.hpp src/symbols/object_names.cpp \
  src/symbols/object_tracker.cpp src/symbols/object_tracker.hpp \
  src/symbols/shared_lines.cpp src/symbols/shared_lines.hpp \
  src/symbols/variables.hpp
if HAVE_ELFUTILS
libcommand_la_SOURCES += src/symbols/variables.cpp
else
libcommand_la_SOURCES += src/symbols/variables_absent.cpp
endif
endif
