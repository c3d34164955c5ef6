libinternal_la_SOURCES += \
  src/diagnose/doctor.cpp src/diagnose/doctor.hpp \
  src/diagnose/doctor_counts.cpp \
  src/diagnose/free_counters.cpp src/diagnose/free_counters.hpp \
  src/diagnose/inventory.cpp src/diagnose/inventory.hpp

if WINDOWS
libinternal_la_SOURCES += src/diagnose/doctor_windows.cpp
else
libinternal_la_SOURCES += src/diagnose/doctor_linux.cpp
endif
