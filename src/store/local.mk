libinternal_la_SOURCES += \
  src/store/format_2.hpp src/store/format_2_writer.cpp \
  src/store/members.cpp src/store/members.hpp \
  src/store/node_file.cpp src/store/node_file.hpp \
  src/store/ranks.cpp src/store/ranks.hpp \
  src/store/result_file.cpp src/store/result_file.hpp \
  src/store/result_json.cpp src/store/result_json.hpp \
  src/store/this_process.cpp src/store/this_process.hpp
TABLES += data/launchers.tsv

libreport_la_SOURCES += \
  src/store/format_1.cpp src/store/format_1.hpp \
  src/store/format_2_reader.cpp \
  src/store/load.cpp src/store/load.hpp \
  src/store/parts.cpp src/store/parts.hpp

libcommand_la_SOURCES += src/store/timeline_log.cpp src/store/timeline_log.hpp
