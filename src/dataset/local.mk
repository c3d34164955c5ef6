libinternal_la_SOURCES += \
  src/dataset/dataset.cpp src/dataset/dataset.hpp \
  src/dataset/interned.hpp \
  src/dataset/process.hpp \
  src/dataset/data_cells.hpp src/dataset/samples.hpp

libreport_la_SOURCES += \
  src/dataset/fold.cpp src/dataset/fold.hpp \
  src/dataset/merge.cpp src/dataset/merge.hpp \
  src/dataset/selection.cpp src/dataset/selection.hpp \
  src/dataset/time_cells.cpp src/dataset/time_cells.hpp

libcommand_la_SOURCES += src/dataset/redact.cpp src/dataset/redact.hpp
