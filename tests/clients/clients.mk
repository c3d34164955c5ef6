# Builds the programs in tests/clients and examples as a user would: against an installation, through
# pkg-config. Run it in an empty folder, with TOP naming the sources.
CC := $(TOOL_PREFIX)gcc
CXX := $(TOOL_PREFIX)g++
FC := $(TOOL_PREFIX)gfortran

PACKAGE_FLAGS := $(shell pkg-config --cflags papi countwise)
PACKAGE_LIBS := $(shell pkg-config --libs papi countwise)
INCLUDE_FOLDER := $(shell pkg-config --variable=includedir countwise)
FLAGS := -pthread -fopenmp -g -O2 -Wall -Wextra $(if $(filter true,$(CI)),-Werror) $(PACKAGE_FLAGS)
HEADERS := $(wildcard $(INCLUDE_FOLDER)/countwise* $(TOP)/tests/clients/*.h $(TOP)/tests/clients/*.hpp)
# A Fortran module is installed as source, because its compiled form is particular to one compiler.
MODULES := $(patsubst $(INCLUDE_FOLDER)/%.f90,module-%.o,$(wildcard $(INCLUDE_FOLDER)/countwise*.f90))

COMPILE.c = $(CC) $(FLAGS)
COMPILE.cpp = $(CXX) -std=c++20 $(FLAGS)
# PAPI's Fortran header declares every constant, used or not.
COMPILE.f90 = $(FC) -cpp -ffree-line-length-none $(FLAGS) -Wno-unused-parameter
OBJECTS.f90 = $(MODULES)

.PHONY: all
all:

# $(call program,NAME,SOURCE)
define program
all: bin/$1
$1.o: $2 $(HEADERS) $(OBJECTS$(suffix $2))
	$(COMPILE$(suffix $2)) -c $$< -o $$@
bin/$1: $1.o $(OBJECTS$(suffix $2)) | bin
	$(COMPILE$(suffix $2)) $$^ -o $$@ $(PACKAGE_LIBS) -lm
endef

sources_in = $(wildcard $(addprefix $(TOP)/$1/*,.c .cpp .f90))
$(foreach source,$(call sources_in,tests/clients), \
  $(eval $(call program,$(basename $(notdir $(source))),$(source))))
$(foreach source,$(call sources_in,examples), \
  $(eval $(call program,example_$(subst .,_,$(notdir $(source))),$(source))))

# $(call folder_program,NAME,FOLDER,LIBRARIES): one program from all the C files in a folder of tests/.
define folder_program
all: bin/$1
$1-%.o: $(TOP)/tests/$2/%.c $(HEADERS) $(wildcard $(TOP)/tests/$2/*.h)
	$(COMPILE.c) -c $$< -o $$@
bin/$1: $(patsubst $(TOP)/tests/$2/%.c,$1-%.o,$(wildcard $(TOP)/tests/$2/*.c)) | bin
	$(COMPILE.c) $$^ -o $$@ $3
endef

$(eval $(call folder_program,unload,clients/unlinked,-ldl))
$(eval $(call folder_program,papi_hazards,clients/hazards,$$(PACKAGE_LIBS)))
$(eval $(call folder_program,oracle,oracle,$$(PACKAGE_LIBS) -lm))
$(eval $(call folder_program,event_listing,oracle/listing,$$(PACKAGE_LIBS) -ldl))

# As many Makefiles link PAPI: its archive, and nothing else.
ARCHIVE := $(shell pkg-config --variable=libdir papi)/libpapi.a
all: bin/early_and_late_archive bin/example_count_c_archive bin/example_count_f90_archive
bin/%_archive: %.o $(ARCHIVE) | bin
	$(if $(filter %_f90,$*),$(FC),$(CC)) -s $^ -o $@

all: bin/two_callers_shared bin/two_callers_fp
bin/libleaf.so: $(TOP)/tests/clients/two_callers.c | bin
	$(COMPILE.c) -DONLY_LEAF -shared -fPIC $< -o $@
bin/two_callers_shared: $(TOP)/tests/clients/two_callers.c bin/libleaf.so
	$(COMPILE.c) -DNO_LEAF $< -o $@ -Lbin -lleaf '-Wl,-rpath,$$ORIGIN'
bin/two_callers_fp: $(TOP)/tests/clients/two_callers.c | bin
	$(COMPILE.c) -fno-omit-frame-pointer $< -o $@

all: bin/spin_work bin/spin_work_static
bin/libdouble-of-mpi.so: $(TOP)/tests/clients/mpi_double/library.c | bin
	$(COMPILE.c) -shared -fPIC $< -o $@
bin/spin_work: $(TOP)/tests/clients/mpi_double/spin_work.c bin/libdouble-of-mpi.so $(HEADERS)
	$(COMPILE.c) $< -o $@ -Lbin -ldouble-of-mpi '-Wl,-rpath,$$ORIGIN' $(PACKAGE_LIBS)
bin/spin_work_static: $(addprefix $(TOP)/tests/clients/mpi_double/,spin_work.c library.c) $(HEADERS) | bin
	$(COMPILE.c) $(filter %.c,$^) -o $@ $(PACKAGE_LIBS)

# The planted cases of the outside test data, built as their first lines say.
PLANTED := $(wildcard $(COUNTWISE_TEST_DATA)/cases/data/arrays.*)
all: $(patsubst $(COUNTWISE_TEST_DATA)/cases/data/arrays.%,bin/planted_%,$(PLANTED))
bin/planted_c: $(filter %.c,$(PLANTED)) | bin
	$(CC) -O2 -g $< -o $@
bin/planted_f90: $(filter %.f90,$(PLANTED)) | bin
	$(FC) -O2 -g $< -o $@

module-%.o: $(INCLUDE_FOLDER)/%.f90
	$(COMPILE.f90) -c $< -o $@

all: | bin
bin:
	mkdir $@
