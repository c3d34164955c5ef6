# A unity build compiles each folder as one file, in under half the time. So within a folder, even the names in
# unnamed namespaces must differ. src/core stays apart, since one of its files compiles fmt.
if UNITY_BUILD
UNITY_FILES = unity-api.cpp unity-backend.cpp unity-catalog.cpp unity-machine.cpp \
  unity-count.cpp unity-diagnose.cpp unity-estimate.cpp unity-region.cpp unity-result.cpp \
  unity-metric.cpp unity-plan.cpp unity-pmu.cpp unity-report.cpp
nodist_libinternal_la_SOURCES += $(UNITY_FILES)
CLEANFILES += $(UNITY_FILES)

# GCC takes an included file for a header, in which an unnamed namespace is suspect.
$(UNITY_FILES): unity-%.cpp: Makefile
	$(AM_V_GEN){ printf '#ifndef __clang__\n#pragma GCC diagnostic ignored "-Wsubobject-linkage"\n#endif\n' && \
	  printf '#include "%s"\n' $(patsubst src/%,%,$(filter src/$*/%.cpp,$(LIBRARY_FILES))); } > $@
else
libinternal_la_SOURCES += $(LIBRARY_FILES)
endif
