page_sources = $(srcdir)/web/page.html $(srcdir)/web/page.css $(srcdir)/web/src \
  $(wildcard $(srcdir)/web/src/*.js $(srcdir)/web/vendor/*)
EXTRA_DIST += web/page.html web/page.css web/src web/vendor web/biome.json web/package.json \
  web/package-lock.json web/tsconfig.json web/test

nodist_libreport_la_SOURCES = builtin_page.cpp
CLEANFILES += builtin_page.cpp
builtin_page.cpp: scripts/embed-page.sh $(page_sources)
	$(AM_V_GEN)$(SHELL) $(srcdir)/scripts/embed-page.sh $(srcdir)/web cpp > $@.tmp && mv $@.tmp $@
