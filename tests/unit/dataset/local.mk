check_PROGRAMS += tests/dataset_test
TESTS += tests/dataset_test
tests_dataset_test_SOURCES = tests/unit/dataset/comparison_test.cpp tests/unit/dataset/result_test.cpp \
  tests/unit/dataset/gaps_test.cpp tests/unit/dataset/merge_test.cpp tests/unit/dataset/results.hpp \
  tests/unit/dataset/gate_test.cpp tests/unit/dataset/job_time_test.cpp \
  tests/unit/dataset/scaling_test.cpp tests/unit/dataset/studies.hpp
tests_dataset_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_dataset_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_dataset_test_LDADD = tests/libfakes.la $(TEST_LIBS)

EXTRA_PROGRAMS += tests/merge_bench
tests_merge_bench_SOURCES = tests/bench/merge_bench.cpp
tests_merge_bench_LDADD = libcommand.la libreport.la libinternal.la
