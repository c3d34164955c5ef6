bin_PROGRAMS += countwise
countwise_LDADD = libsample.la libinternal.la
countwise_SOURCES = \
  utils/command_line.cpp utils/command_line.hpp \
  utils/main.cpp \
  utils/options.cpp utils/options.hpp \
  utils/output.cpp utils/output.hpp \
  utils/subcommand.hpp

countwise_SOURCES += utils/destination.cpp utils/destination.hpp
countwise_SOURCES += utils/profile_output.cpp utils/profile_output.hpp utils/record.cpp
countwise_SOURCES += utils/report.cpp utils/report_output.hpp
countwise_SOURCES += utils/stat.cpp utils/stat_options.cpp utils/stat_options.hpp
countwise_SOURCES += utils/doctor.cpp
countwise_SOURCES += utils/list.cpp
countwise_SOURCES += utils/plan.cpp
countwise_SOURCES += utils/topology.cpp

dist_man1_MANS = utils/countwise.1
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = utils/completion/countwise

if WINDOWS
countwise_SOURCES += utils/console_windows.cpp
endif
