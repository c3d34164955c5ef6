libcommand_la_SOURCES += \
  src/profile/choice.cpp src/profile/choice.hpp \
  src/profile/core_sampler.cpp src/profile/core_sampler.hpp \
  src/profile/profile.cpp src/profile/profile.hpp \
  src/profile/profile_file.hpp src/profile/profile_reader.cpp src/profile/profile_writer.cpp \
  src/profile/recording.cpp src/profile/recording.hpp \
  src/profile/sampler.hpp \
  src/profile/symbols.cpp src/profile/symbols.hpp

if WINDOWS
libcommand_la_SOURCES += src/profile/sampler_windows.cpp src/profile/symbols_windows.cpp
libcommand_la_LIBADD += -ldbghelp -lpsapi
else
libcommand_la_SOURCES += \
  src/profile/elf_symbols.hpp \
  src/profile/perf_records.cpp src/profile/perf_records.hpp \
  src/profile/ring_linux.cpp src/profile/ring_linux.hpp \
  src/profile/sampler_linux.cpp \
  src/profile/symbols_linux.cpp
if HAVE_ELFUTILS
libcommand_la_SOURCES += src/profile/elf_symbols.cpp
else
libcommand_la_SOURCES += src/profile/elf_symbols_absent.cpp
endif
endif
