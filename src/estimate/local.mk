libinternal_la_SOURCES += \
  src/estimate/error_bar.cpp src/estimate/error_bar.hpp \
  src/estimate/estimator.cpp src/estimate/estimator.hpp \
  src/estimate/interval.cpp src/estimate/interval.hpp \
  src/estimate/long_run.hpp \
  src/estimate/scale.hpp \
  src/estimate/statistics.cpp src/estimate/statistics.hpp \
  src/estimate/status.hpp \
  src/estimate/total.cpp src/estimate/total.hpp \
  src/estimate/trend.hpp \
  src/estimate/value.cpp src/estimate/value.hpp \
  src/estimate/witnesses.cpp src/estimate/witnesses.hpp \
  src/estimate/work.hpp

libcommand_la_SOURCES += src/estimate/line_fit.cpp src/estimate/line_fit.hpp
