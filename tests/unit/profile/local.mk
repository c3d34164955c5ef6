check_PROGRAMS += tests/profile_test
TESTS += tests/profile_test
tests_profile_test_SOURCES = tests/unit/profile/profile_test.cpp tests/unit/profile/records_test.cpp \
  tests/unit/profile/ceilings_test.cpp tests/unit/profile/ring_plan_test.cpp
tests_profile_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_profile_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_profile_test_LDADD = $(TEST_LIBS)

EXTRA_PROGRAMS += tests/record_bench
tests_record_bench_SOURCES = tests/bench/record_bench.cpp
tests_record_bench_LDADD = libinternal.la
