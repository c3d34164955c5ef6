# A program's regions may be shown on its standard error, or written in a form for people.
libreport_la_SOURCES += \
  src/render/call_report.cpp src/render/call_report.hpp \
  src/render/data_json.cpp src/render/data_report.cpp src/render/data_report.hpp \
  src/render/page.cpp src/render/page.hpp \
  src/render/page_data.hpp src/render/page_own_sections.cpp src/render/page_profile.cpp src/render/page_ranks.cpp \
  src/render/page_readings.cpp src/render/page_report.cpp src/render/page_time.cpp \
  src/render/profile_report.cpp src/render/profile_report.hpp \
  src/render/ranking.cpp src/render/ranking.hpp \
  src/render/report_csv.cpp src/render/report_forms.hpp src/render/report_text.cpp \
  src/render/section.cpp src/render/section.hpp \
  src/render/table.cpp src/render/table.hpp

libcommand_la_SOURCES += \
  src/render/comparison_report.cpp src/render/comparison_report.hpp \
  src/render/doctor_report.cpp \
  src/render/forms.cpp src/render/forms.hpp \
  src/render/inventory_report.cpp \
  src/render/machine_report.cpp src/render/machine_report.hpp \
  src/render/output.cpp src/render/output.hpp \
  src/render/perf_columns.cpp src/render/perf_columns.hpp \
  src/render/plan_report.cpp src/render/plan_report.hpp \
  src/render/profile_json.cpp src/render/report_json.cpp

libcommand_la_SOURCES += \
  src/render/breakdown_report.cpp src/render/breakdown_report.hpp \
  src/render/export_cells.cpp src/render/export_cells.hpp src/render/exports.hpp \
  src/render/export_pprof.cpp src/render/export_table.cpp src/render/export_trace.cpp \
  src/render/markdown.cpp src/render/markdown.hpp \
  src/render/scaling_report.cpp src/render/scaling_report.hpp

if WINDOWS
libcommand_la_SOURCES += src/render/console_windows.cpp
endif

libreport_la_SOURCES += src/render/time_report.hpp src/render/time_text.cpp
libcommand_la_SOURCES += src/render/time_json.cpp
