check_PROGRAMS += tests/catalog_test
TESTS += tests/catalog_test
tests_catalog_test_SOURCES = tests/unit/catalog/codes.hpp tests/unit/catalog/files_test.cpp \
  tests/unit/catalog/names_test.cpp
tests_catalog_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_catalog_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_catalog_test_LDADD = $(TEST_LIBS)

# Only on request, in a build with CXX=clang++ CXXFLAGS=-fsanitize=fuzzer-no-link,address,undefined.
EXTRA_PROGRAMS += tests/event_name_fuzz
tests_event_name_fuzz_SOURCES = tests/fuzz/event_name_fuzz.cpp
tests_event_name_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_event_name_fuzz_LDADD = libinternal.la
