check_PROGRAMS += tests/report_test
TESTS += tests/report_test
tests_report_test_SOURCES = \
  tests/unit/diagnose/doctor_test.cpp tests/unit/report/table_test.cpp tests/unit/report/topology_test.cpp
tests_report_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_report_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_report_test_LDADD = tests/libfakes.la $(TEST_LIBS)

check_PROGRAMS += tests/result_test
TESTS += tests/result_test
tests_result_test_SOURCES = tests/unit/report/result_test.cpp
tests_result_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_result_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_result_test_LDADD = libsample.la tests/libfakes.la $(TEST_LIBS)
EXTRA_DIST += tests/unit/report/samples

EXTRA_PROGRAMS += tests/merge_bench
tests_merge_bench_SOURCES = tests/bench/merge_bench.cpp
tests_merge_bench_LDADD = libinternal.la
