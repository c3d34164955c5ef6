# A program's regions may be shown on its standard error, or written in any form.
libinternal_la_SOURCES += \
  src/report/figures.cpp src/report/figures.hpp \
  src/report/findings.cpp src/report/findings.hpp \
  src/report/html.cpp src/report/html.hpp \
  src/report/map_html.cpp src/report/map_html.hpp \
  src/report/region_tree.cpp src/report/region_tree.hpp \
  src/report/result_csv.cpp src/report/result_html.cpp \
  src/report/result_report.cpp src/report/result_report.hpp \
  src/report/section.cpp src/report/section.hpp \
  src/report/table.cpp src/report/table.hpp \
  src/report/timeline_html.cpp src/report/timeline_html.hpp \
  src/report/tree.cpp src/report/tree.hpp
TABLES += data/report.css data/report.js

libcommand_la_SOURCES += \
  src/report/call_report.cpp src/report/call_report.hpp \
  src/report/comparison_report.cpp src/report/comparison_report.hpp \
  src/report/destination.cpp src/report/destination.hpp \
  src/report/doctor_report.cpp \
  src/report/forms.cpp src/report/forms.hpp \
  src/report/inventory_report.cpp \
  src/report/machine_report.cpp src/report/machine_report.hpp \
  src/report/output.cpp src/report/output.hpp \
  src/report/perf_columns.cpp src/report/perf_columns.hpp \
  src/report/plan_report.cpp src/report/plan_report.hpp \
  src/report/profile_html.cpp \
  src/report/profile_report.cpp src/report/profile_report.hpp \
  src/report/ranking.cpp src/report/ranking.hpp \
  src/report/result_json.cpp \
  src/report/roofline.cpp src/report/roofline.hpp src/report/roofline_svg.cpp

if WINDOWS
libcommand_la_SOURCES += src/report/console_windows.cpp
endif
