libinternal_la_SOURCES += \
  src/machine/builtin.cpp \
  src/machine/cpu_list.cpp src/machine/cpu_list.hpp \
  src/machine/cpu_model.cpp src/machine/cpu_model.hpp \
  src/machine/machine.cpp src/machine/machine.hpp \
  src/machine/saved.cpp src/machine/saved.hpp \
  src/machine/sensors.cpp src/machine/sensors.hpp \
  src/machine/sysfs.cpp src/machine/sysfs.hpp \
  src/machine/topology.cpp src/machine/topology.hpp

if WINDOWS
libinternal_la_SOURCES += src/machine/host_windows.cpp
else
libinternal_la_SOURCES += src/machine/host_linux.cpp
endif

TABLES += data/other-pmus.tsv
