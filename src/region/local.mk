libinternal_la_SOURCES += \
  src/region/region_sums.cpp src/region/region_sums.hpp \
  src/region/region_thread.cpp src/region/region_thread.hpp \
  src/region/region_turns.cpp src/region/region_turns.hpp \
  src/region/regions.cpp src/region/regions.hpp \
  src/region/stat_link.cpp src/region/stat_link.hpp \
  src/region/team_watch.cpp src/region/team_watch.hpp
