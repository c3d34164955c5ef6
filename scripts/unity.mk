# A unity build compiles the C++ files that a library or program has in one folder as one file, in under half the
# time. So within a folder, even the names in unnamed namespaces must differ. A folder is one under src/, or utils/,
# or tests/, each with all below it.
#
# With UNITY=library, all of src/ is one folder. That takes two fifths less again, but keeps only two or three
# cores busy, and any change recompiles a whole library.
#
# Automake cannot compute a list of sources. So this is plain GNU make, which reads it between automake's variables
# and its rules, and it replaces objects in the lists that automake made.
.DEFAULT_GOAL := all

canonical = $(subst -,_,$(subst .,_,$(subst /,_,$(patsubst %$(EXEEXT),%,$1))))
folder_of = $(if $(filter src/%,$(if $(filter library,$(UNITY)),,$1)),src/$(word 2,$(subst /, ,$1)),$(firstword $(subst /, ,$1)))
joinable = $(filter-out $(UNITY_APART),$(filter %.cpp,$($1_SOURCES)))
flags_of = $(if $(filter undefined,$(origin $1_$2)),$(AM_$2),$($1_$2))
# Automake puts the target's name into an object's if the target has flags of its own.
objects_of = $(foreach file,$1,$(basename $(file)).$2 $(dir $(file))%-$(notdir $(basename $(file))).$2)

compile_unit.$(OBJEXT) = $(CXX)
compile_unit.lo = $(LIBTOOL) $(AM_V_lt) --tag=CXX $($1_LIBTOOLFLAGS) $(LIBTOOLFLAGS) --mode=compile $(CXX)

# $(call unit,TARGET,OBJECT-SUFFIX,UNIT,FILES)
# GCC takes an included file for a header, in which an unnamed namespace is suspect.
define unit
UNITS += $3.cpp
$1_OBJECTS := $(filter-out $(call objects_of,$4,$2),$($1_OBJECTS)) $3.$2
$3.cpp: Makefile
	@$(MKDIR_P) $$(@D)
	@printf '%s\n' '#ifndef __clang__' '#pragma GCC diagnostic ignored "-Wsubobject-linkage"' '#endif' \
	  $(patsubst %,'#include "%" // NOLINT(bugprone-suspicious-include)',$4) > $$@
$3.$2: $3.cpp
	$$(AM_V_CXX)$(call compile_unit.$2,$1) $$(DEFS) $$(DEFAULT_INCLUDES) $$(call flags_of,$1,CPPFLAGS) $$(CPPFLAGS) \
	  $$(call flags_of,$1,CXXFLAGS) $$(CXXFLAGS) -MT $$@ -MD -MP -MF $3.d -c -o $$@ $$<
-include $3.d
endef

# $(call join_folders,TARGET,OBJECT-SUFFIX)
join_folders = $(foreach folder,$(sort $(foreach file,$(call joinable,$1),$(call folder_of,$(file)))), \
  $(call join_files,$1,$2,unity/$1/$(call canonical,$(folder)),$(filter $(folder)/%,$(call joinable,$1))))
join_files = $(if $(word 2,$4),$(eval $(unit)))

$(foreach library,$(noinst_LTLIBRARIES) $(check_LTLIBRARIES),$(call join_folders,$(call canonical,$(library)),lo))
$(foreach program,$(bin_PROGRAMS) $(check_PROGRAMS) $(EXTRA_PROGRAMS), \
  $(call join_folders,$(call canonical,$(program)),$(OBJEXT)))

.PHONY: list-units clean-unity
list-units: $(UNITS)
	@printf '%s\n' $^

clean-am: clean-unity
clean-unity:
	rm -rf unity
