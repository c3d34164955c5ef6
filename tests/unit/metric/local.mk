check_PROGRAMS += tests/metric_test
TESTS += tests/metric_test
tests_metric_test_SOURCES = \
  tests/unit/metric/formula_test.cpp \
  tests/unit/metric/meaning_test.cpp \
  tests/unit/metric/metric_helpers.hpp \
  tests/unit/metric/preset_test.cpp \
  tests/unit/metric/request_test.cpp
tests_metric_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_metric_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_metric_test_LDADD = $(TEST_LIBS)

# Built on request, after: configure CXX=clang++ CXXFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined'
EXTRA_PROGRAMS += tests/metric_fuzz
tests_metric_fuzz_SOURCES = tests/fuzz/metric_fuzz.cpp
tests_metric_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_metric_fuzz_LDADD = libinternal.la
