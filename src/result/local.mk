libinternal_la_SOURCES += \
  src/result/merge_notes.cpp src/result/merge_notes.hpp \
  src/result/rank.cpp src/result/rank.hpp \
  src/result/result.cpp src/result/result.hpp \
  src/result/result_file.hpp src/result/result_writer.cpp
TABLES += data/launchers.tsv

libcommand_la_SOURCES += \
  src/result/merge.cpp src/result/merge.hpp src/result/merge_files.cpp \
  src/result/comparison.cpp src/result/comparison.hpp \
  src/result/interval_log.cpp src/result/interval_log.hpp \
  src/result/result_reader.cpp
