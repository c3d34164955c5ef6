if !WINDOWS
check_PROGRAMS += tests/data_test
TESTS += tests/data_test
endif
tests_data_test_SOURCES = tests/unit/data/objects_test.cpp tests/unit/data/sources_test.cpp \
  tests/fakes/memory_kernel.cpp tests/fakes/memory_kernel.hpp
tests_data_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_data_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_data_test_LDADD = tests/libfakes.la $(TEST_LIBS)
