libcommand_la_SOURCES += \
  src/profile/call_tree.cpp src/profile/call_tree.hpp \
  src/profile/choice.cpp src/profile/choice.hpp \
  src/profile/loaded_code.hpp \
  src/profile/profile.cpp src/profile/profile.hpp \
  src/profile/profile_file.hpp src/profile/profile_reader.cpp src/profile/profile_writer.cpp \
  src/profile/profile_side.cpp src/profile/profile_side.hpp \
  src/profile/recorder.cpp src/profile/recorder.hpp \
  src/profile/recording.cpp src/profile/recording.hpp \
  src/profile/symbols.cpp src/profile/symbols.hpp \
  src/profile/unwinder.hpp

if WINDOWS
libcommand_la_SOURCES += src/profile/loaded_code_windows.cpp src/profile/symbols_windows.cpp src/profile/unwinder_absent.cpp
libcommand_la_LIBADD += -ldbghelp -lpsapi
else
libcommand_la_SOURCES += src/profile/elf_symbols.hpp src/profile/loaded_code_linux.cpp src/profile/symbols_linux.cpp
if HAVE_ELFUTILS
libcommand_la_SOURCES += \
  src/profile/elf_file.cpp src/profile/elf_file.hpp \
  src/profile/elf_symbols.cpp \
  src/profile/frame_rule.cpp src/profile/frame_rule.hpp \
  src/profile/unwinder.cpp
else
libcommand_la_SOURCES += src/profile/elf_symbols_absent.cpp src/profile/unwinder_absent.cpp
endif
endif
