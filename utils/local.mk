bin_PROGRAMS += countwise
countwise_LDADD = libcommand.la libreport.la libinternal.la
countwise_SOURCES = \
  utils/command_line.cpp utils/command_line.hpp \
  utils/destination.cpp utils/destination.hpp \
  utils/launched_job.cpp utils/launched_job.hpp \
  utils/main.cpp \
  utils/options.cpp utils/options.hpp \
  utils/output_options.cpp utils/output_options.hpp \
  utils/saved_results.cpp utils/saved_results.hpp \
  utils/subcommand.hpp \
  utils/wrapper.cpp utils/wrapper.hpp

countwise_SOURCES += utils/record.cpp
countwise_SOURCES += utils/report.cpp utils/export_option.cpp utils/export_option.hpp
countwise_SOURCES += utils/stat.cpp utils/stat_options.cpp utils/stat_options.hpp
countwise_SOURCES += utils/ceilings.cpp
countwise_SOURCES += utils/alternate.cpp utils/compare.cpp utils/scaling.cpp utils/studies.cpp utils/studies.hpp
countwise_SOURCES += utils/doctor.cpp
countwise_SOURCES += utils/list.cpp
countwise_SOURCES += utils/plan.cpp
countwise_SOURCES += utils/profile.cpp
countwise_SOURCES += utils/topology.cpp

dist_man1_MANS = utils/countwise.1
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = utils/completion/countwise
