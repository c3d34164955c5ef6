libcommand_la_SOURCES += \
  src/probe/arena.cpp src/probe/arena.hpp \
  src/probe/ceilings.cpp src/probe/ceilings.hpp \
  src/probe/ceilings_file.cpp src/probe/ceilings_file.hpp \
  src/probe/checkup.cpp src/probe/checkup.hpp \
  src/probe/doctor.cpp src/probe/doctor.hpp \
  src/probe/doctor_counts.cpp \
  src/probe/doctor_file.cpp src/probe/doctor_file.hpp \
  src/probe/free_counters.cpp src/probe/free_counters.hpp \
  src/probe/inventory.cpp src/probe/inventory.hpp \
  src/probe/meaning_judge.cpp src/probe/meaning_judge.hpp \
  src/probe/kernels.cpp src/probe/kernels.hpp \
  src/probe/kernels_arm.cpp src/probe/kernels_power.cpp src/probe/kernels_x86.cpp \
  src/probe/meaning_rules.cpp src/probe/meaning_rules.hpp \
  src/probe/meanings.hpp src/probe/meanings_judged.cpp src/probe/meanings_observed.cpp \
  src/probe/memory_room.cpp src/probe/memory_room.hpp \
  src/probe/other_load.cpp src/probe/other_load.hpp \
  src/probe/papi_trials.hpp src/probe/papi_trials_judged.cpp \
  src/probe/privacy.cpp src/probe/privacy.hpp \
  src/probe/workloads.cpp src/probe/workloads.hpp
TABLES += data/meanings.tsv

if WINDOWS
libcommand_la_SOURCES += src/probe/doctor_windows.cpp
else
libcommand_la_SOURCES += \
  src/probe/doctor_linux.cpp \
  src/probe/memory_sampling.hpp src/probe/memory_sampling_linux.cpp \
  src/probe/papi_library_linux.cpp src/probe/papi_library.hpp \
  src/probe/papi_programs_linux.cpp src/probe/papi_trials_linux.cpp
libcommand_la_LIBADD += -ldl
endif

# The roofline repeats them.
libreport_la_SOURCES += src/probe/ceilings_notes.cpp
