check_PROGRAMS += tests/property_test
TESTS += tests/property_test
tests_property_test_SOURCES = \
  tests/unit/count/property_test.cpp tests/unit/count/random_case.cpp tests/unit/count/random_case.hpp
tests_property_test_SOURCES += tests/unit/allocations.cpp
tests_property_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_property_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_property_test_LDADD = tests/libfakes.la $(TEST_LIBS)
