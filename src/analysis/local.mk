libreport_la_SOURCES += \
  src/analysis/call_tree.cpp src/analysis/call_tree.hpp \
  src/analysis/callers.cpp src/analysis/callers.hpp \
  src/analysis/data_findings.cpp src/analysis/data_profile.cpp src/analysis/data_profile.hpp \
  src/analysis/findings.cpp src/analysis/findings.hpp \
  src/analysis/job.cpp src/analysis/job.hpp \
  src/analysis/member_rates.cpp src/analysis/member_rates.hpp \
  src/analysis/member_series.cpp src/analysis/member_series.hpp \
  src/analysis/named_values.cpp src/analysis/named_values.hpp \
  src/analysis/number_text.cpp src/analysis/number_text.hpp \
  src/analysis/profile.cpp src/analysis/profile.hpp \
  src/analysis/region_tree.cpp src/analysis/region_tree.hpp \
  src/analysis/report.cpp src/analysis/report.hpp \
  src/analysis/roofline.cpp src/analysis/roofline.hpp \
  src/analysis/slices.cpp src/analysis/slices.hpp \
  src/analysis/timeline.cpp src/analysis/timeline.hpp \
  src/analysis/timeline_steps.cpp src/analysis/timeline_steps.hpp \
  src/analysis/tree.cpp src/analysis/tree.hpp \
  src/analysis/verdict.cpp src/analysis/verdict.hpp

libcommand_la_SOURCES += \
  src/analysis/breakdown.cpp src/analysis/breakdown.hpp \
  src/analysis/compared_conditions.cpp src/analysis/compared_objects.cpp src/analysis/compared_profiles.cpp \
  src/analysis/comparison.cpp src/analysis/comparison.hpp \
  src/analysis/comparison_words.cpp src/analysis/comparison_words.hpp \
  src/analysis/gate.cpp src/analysis/gate.hpp \
  src/analysis/matched_functions.cpp src/analysis/matched_functions.hpp \
  src/analysis/measurements.cpp src/analysis/measurements.hpp \
  src/analysis/repeated_jobs.cpp src/analysis/repeated_jobs.hpp \
  src/analysis/scaling.cpp src/analysis/scaling.hpp \
  src/analysis/scaling_extrapolation.cpp src/analysis/scaling_findings.cpp \
  src/analysis/scaling_readings.cpp src/analysis/scaling_steps.hpp \
  src/analysis/serial_rank.cpp src/analysis/serial_rank.hpp \
  src/analysis/study.cpp src/analysis/study.hpp

# Where a profiled job's time went.
libreport_la_SOURCES += \
  src/analysis/efficiency.cpp src/analysis/efficiency.hpp \
  src/analysis/job_time.hpp \
  src/analysis/mpi_fold.cpp src/analysis/mpi_fold.hpp \
  src/analysis/placement_findings.cpp \
  src/analysis/time_findings.cpp src/analysis/time_findings.hpp \
  src/analysis/time_fold.cpp src/analysis/time_fold.hpp
