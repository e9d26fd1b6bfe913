# The shared library, and every way that a build leaves the tree.
#
# make install, make uninstall     honour PREFIX and DESTDIR, and each folder below
# make deb                         build/neocog_VERSION_ARCHITECTURE.deb

BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
INSTALL ?= install
STRIP ?= strip

SONAME := libneocog.so.$(firstword $(subst ., ,$(VERSION)))
SHARED := libneocog.so.$(VERSION)
PROGRAMS := $(BUILD)/neocog $(wildcard $(BUILD)/neocog-mpi)
# Debian's libheif and FFmpeg link GPL code, which a wheel under the MIT licence must not draw in.
WHEEL_MODULES := $(filter-out %/neocog-heif.so %/neocog-libav.so,$(MODULES))

.PHONY: shared install uninstall deb wheel-parts
all: shared
shared: $(BUILD)/$(SHARED) $(MODULES)

# It stays loaded after dlclose(), since the modules and the CUDA runtime's exit handlers do.
$(BUILD)/$(SHARED): $(LIBRARY_OBJECTS) $(SOURCE_CHOICE) mk/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=mk/exports.map,-z,nodelete \
		-Wl,-Bsymbolic-functions $(if $(SANITIZE),,-z defs) \
		$(LIBRARY_OBJECTS) $(LIBRARY_LIBS) -o $@
	ln -sf $(SHARED) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(BUILD)/libneocog.so

refresh_loader = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then \
	PATH="$$PATH:/sbin" ldconfig || true; fi

install: all $(PROGRAMS)
	$(INSTALL) -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" neocog/neocog.h neocog/neocog_graph.h \
		neocog/neocog_album.h neocog/neocog_classic.h neocog/neocog_fetch.h neocog/neocog_serve.h
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" docs/neocog.1
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(SHARED) $(BUILD)/libneocog.a
	ln -sf $(SHARED) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libneocog.so"
	$(if $(MODULES),$(INSTALL) -D -m 644 -t "$(DESTDIR)$(LIBDIR)/neocog-modules" $(MODULES))
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBRARY_LIBS)|' mk/neocog.pc.in > $(BUILD)/neocog.pc
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(BUILD)/neocog.pc
	rm $(BUILD)/neocog.pc
	@$(refresh_loader)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/neocog" "$(DESTDIR)$(BINDIR)/neocog-mpi" \
		"$(DESTDIR)$(INCLUDEDIR)/neocog_graph.h" "$(DESTDIR)$(INCLUDEDIR)/neocog_fetch.h" \
		"$(DESTDIR)$(INCLUDEDIR)/neocog_album.h" "$(DESTDIR)$(INCLUDEDIR)/neocog_serve.h" \
		"$(DESTDIR)$(INCLUDEDIR)/neocog_classic.h" \
		"$(DESTDIR)$(INCLUDEDIR)/neocog.h" "$(DESTDIR)$(MANDIR)/man1/neocog.1" \
		$(foreach file,$(SHARED) $(SONAME) libneocog.so libneocog.a pkgconfig/neocog.pc, \
			"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -rf "$(DESTDIR)$(LIBDIR)/neocog-modules"
	@$(refresh_loader)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR="$(abspath $(BUILD))/deb/debian/neocog" PREFIX=/usr LIBDIR=/usr/lib
	mk/package-deb $(BUILD)/deb $(VERSION) $(BUILD)

# What python/build_hook.py puts inside the package.
wheel-parts: $(BUILD)/$(SHARED) $(WHEEL_MODULES)
	$(if $(PARTS),,$(error wheel-parts needs PARTS=FOLDER))
	mkdir -p "$(PARTS)/modules"
	$(STRIP) --strip-unneeded $(BUILD)/$(SHARED) -o "$(PARTS)/$(SONAME)"
	for module in $(WHEEL_MODULES); do \
		$(STRIP) --strip-unneeded $$module -o "$(PARTS)/modules/$${module##*/}" || exit; done
