check_LTLIBRARIES += tests/libfakes.la
tests_libfakes_la_SOURCES = \
  tests/fakes/event_sources.cpp \
  tests/fakes/fake_kernel.cpp tests/fakes/fake_kernel.hpp \
  tests/fakes/intel_model.cpp \
  tests/fakes/pmu_model.cpp tests/fakes/pmu_model.hpp \
  tests/fakes/power_model.cpp \
  tests/fakes/scheduler.cpp tests/fakes/scheduler.hpp \
  tests/fakes/system_calls.cpp \
  tests/fakes/trace.cpp tests/fakes/trace.hpp
tests_libfakes_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_libfakes_la_CXXFLAGS = $(TEST_CXXFLAGS)
tests_libfakes_la_LIBTOOLFLAGS = --tag=disable-static

EXTRA_PROGRAMS += tests/compare_kernels
GUEST_TOOLS += tests/compare_kernels
tests_compare_kernels_SOURCES = tests/fakes/compare_kernels.cpp
tests_compare_kernels_CPPFLAGS = $(TEST_CPPFLAGS)
tests_compare_kernels_CXXFLAGS = $(TEST_CXXFLAGS)
tests_compare_kernels_LDADD = tests/libfakes.la libinternal.la

EXTRA_PROGRAMS += tests/fake_job
EXTRA_DIST += tests/fakes/power10-ceilings.json
tests_fake_job_SOURCES = tests/fakes/fake_job.cpp
tests_fake_job_CPPFLAGS = $(TEST_CPPFLAGS)
tests_fake_job_CXXFLAGS = $(TEST_CXXFLAGS)
tests_fake_job_LDADD = tests/libfakes.la libinternal.la

if HAVE_CHECK
GUEST_TOOLS += tests/fake_job
check_PROGRAMS += tests/fakes_test
TESTS += tests/fakes_test
tests_fakes_test_SOURCES = tests/fakes/fake_kernel_test.cpp
tests_fakes_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_fakes_test_CXXFLAGS = $(TEST_CXXFLAGS)
tests_fakes_test_LDADD = tests/libfakes.la $(TEST_LIBS)
endif
