check_PROGRAMS += tests/meanings_test
TESTS += tests/meanings_test
tests_meanings_test_SOURCES = \
  tests/unit/probe/meanings_test.cpp tests/unit/probe/mutation_test.cpp \
  tests/unit/probe/model_core.cpp tests/unit/probe/model_core.hpp \
  tests/unit/probe/model_machine.cpp tests/unit/probe/model_machine.hpp \
  tests/unit/probe/vendor_events.cpp
tests_meanings_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_meanings_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_meanings_test_LDADD = tests/libfakes.la $(TEST_LIBS)
