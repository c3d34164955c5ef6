libinternal_la_SOURCES += \
  src/core/error.cpp src/core/error.hpp \
  src/core/event.hpp \
  src/core/files.cpp src/core/files.hpp \
  src/core/fork_safe.cpp src/core/fork_safe.hpp \
  src/core/format.cpp src/core/format.hpp \
  src/core/json.cpp src/core/json.hpp \
  src/core/json_reader.cpp src/core/json_reader.hpp \
  src/core/json_stream.cpp src/core/json_stream.hpp \
  src/core/known_loop.hpp \
  src/core/parallel.hpp \
  src/core/paths.hpp \
  src/core/process.cpp src/core/process.hpp \
  src/core/reading.cpp src/core/reading.hpp \
  src/core/retired.hpp \
  src/core/settings.cpp src/core/settings.hpp \
  src/core/shared_words.hpp \
  src/core/shell.cpp src/core/shell.hpp \
  src/core/stack_array.hpp \
  src/core/tables.cpp src/core/tables.hpp \
  src/core/text.cpp src/core/text.hpp \
  src/core/warnings.cpp src/core/warnings.hpp

nodist_libinternal_la_SOURCES = builtin_tables.cpp
CLEANFILES += builtin_tables.cpp $(GENERATED_TABLES)
EXTRA_DIST += data/cpus $(TABLES)
builtin_tables.cpp: scripts/embed-tables.sh scripts/libpfm-table.awk $(TABLES) $(GENERATED_TABLES) \
  $(srcdir)/data/cpus $(wildcard $(srcdir)/data/cpus/*)
	$(AM_V_GEN)$(SHELL) $(srcdir)/scripts/embed-tables.sh '$(PAPI_SOURCE)/src/libpfm4/lib/events' $(srcdir)/data/cpus \
	  $(addprefix $(srcdir)/,$(TABLES)) $(GENERATED_TABLES) > $@.tmp && mv $@.tmp $@
