libinternal_la_SOURCES += \
  src/count/alias_watch.cpp src/count/alias_watch.hpp \
  src/count/armed_slot.cpp src/count/armed_slot.hpp \
  src/count/count_options.hpp \
  src/count/counter_set.cpp src/count/counter_set.hpp \
  src/count/late_monitor.cpp \
  src/count/open_set.cpp src/count/open_set.hpp \
  src/count/pause_detector.cpp src/count/pause_detector.hpp \
  src/count/placement.cpp src/count/placement.hpp \
  src/count/session.cpp src/count/session.hpp \
  src/count/set_plan.cpp src/count/set_plan.hpp \
  src/count/target_count.cpp src/count/target_count.hpp \
  src/count/trial.cpp src/count/trial.hpp \
  src/count/turn_watch.cpp src/count/turn_watch.hpp
