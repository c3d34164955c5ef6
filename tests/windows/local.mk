# The programs that run under Wine. The clients are built against the installed PAPI, as a user's would be.
EXTRA_DIST += $(wildcard $(srcdir)/tests/windows/*.[ch]) tests/windows/double.inf

if WINDOWS
link_for_wine = $(AM_V_GEN)$(MKDIR_P) wine && $(CC) $(AM_CFLAGS) $(CFLAGS) -I$(includedir) -o $@ $< -lsetupapi
wine_headers = $(wildcard $(srcdir)/tests/windows/*.h)

wine/wperf-double.exe: tests/windows/wperf_double.c $(wine_headers)
	$(link_for_wine)

wine/wperf.exe: tests/windows/wperf.c $(wine_headers)
	$(link_for_wine)

wine/%.exe: $(srcdir)/tests/windows/%.c $(wine_headers) windows/papi.dll
	$(link_for_wine) -L$(libdir) -lpapi

wine/%.exe: $(srcdir)/examples/%.c windows/papi.dll
	$(link_for_wine) -L$(libdir) -lpapi

# DbgHelp reads a PDB, which Clang writes beside the program. Wine's also reads GCC's DWARF, up to version 4.
# Clang leaves line 0xF00F00 out of a PDB, so the line before it is given that number afterwards.
wine/hot_turns.exe: tests/windows/hot_turns.c $(wine_headers)
	$(link_for_wine) $(if $(findstring clang,$(CC)),-g,-gdwarf-4)
	test ! -f wine/hot_turns.pdb || perl -0777 -pi -e 's/\xff\x0e\xf0/\x00\x0f\xf0/g' wine/hot_turns.pdb

wine-clients: wine/hot_turns.exe wine/wperf-double.exe wine/wperf.exe wine/count.exe wine/papi_client.exe
endif
.PHONY: wine-clients
