LIBRARY_FILES += \
  src/result/rank.cpp src/result/rank.hpp \
  src/result/result.cpp src/result/result.hpp
TABLES += data/launchers.tsv
