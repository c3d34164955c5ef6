check_PROGRAMS += tests/measure_test
TESTS += tests/measure_test
tests_measure_test_SOURCES = tests/unit/count/estimate_test.cpp tests/unit/count/sums_test.cpp \
  tests/unit/api/component_test.cpp tests/unit/count/rig.hpp tests/unit/count/counter_set_test.cpp \
  tests/unit/count/monitor_test.cpp
tests_measure_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_measure_test_CXXFLAGS = $(TEST_CXXFLAGS) -Wno-missing-field-initializers
tests_measure_test_LDADD = tests/libfakes.la $(TEST_LIBS)

check_PROGRAMS += tests/region_test
TESTS += tests/region_test
tests_region_test_SOURCES = tests/unit/count/placement_test.cpp tests/unit/region/region_test.cpp \
  tests/unit/allocations.cpp tests/unit/allocations.hpp tests/unit/count/bound_kernel.hpp
tests_region_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_region_test_CXXFLAGS = $(TEST_CXXFLAGS) -Wno-missing-field-initializers
tests_region_test_LDADD = tests/libfakes.la $(TEST_LIBS)
