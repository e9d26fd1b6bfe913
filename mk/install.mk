# The shared library, and every way that a build leaves the tree.
#
# make install, make uninstall     honour PREFIX and DESTDIR, and each folder below
# make manuals                     the man page and the completions, which the program prints
# make deb                         build/neocog_VERSION_ARCHITECTURE.deb

BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
INSTALL ?= install
STRIP ?= strip

SONAME := libneocog.so.$(firstword $(subst ., ,$(VERSION)))
SHARED := libneocog.so.$(VERSION)
HEADERS := $(wildcard neocog/neocog*.h)
PROGRAMS := $(BUILD)/neocog $(wildcard $(BUILD)/neocog-mpi)
# Debian's libheif and FFmpeg link GPL code, which a wheel under the MIT licence must not draw in.
WHEEL_MODULES := $(filter-out %/neocog-heif.so %/neocog-libav.so,$(MODULES))

.PHONY: shared manuals install uninstall deb wheel-parts
all: shared manuals
shared: $(BUILD)/$(SHARED) $(MODULES)

# It stays loaded after dlclose(), since the modules and the CUDA runtime's exit handlers do.
$(BUILD)/$(SHARED): $(LIBRARY_OBJECTS) $(SOURCE_CHOICE) mk/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=mk/exports.map,-z,nodelete \
		-Wl,-Bsymbolic-functions $(if $(SANITIZE),,-z defs) \
		$(LIBRARY_OBJECTS) $(LIBRARY_LIBS) -o $@
	ln -sf $(SHARED) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(BUILD)/libneocog.so

# For another processor, name a program that runs here: RUN_NEOCOG=build/neocog from a native build,
# or RUN_NEOCOG='qemu-aarch64 build/cross/neocog'. Without one these three files are left out.
RUN_NEOCOG ?= $(BUILD)/neocog
MANUALS := $(BUILD)/neocog.1 $(BUILD)/neocog.bash $(BUILD)/neocog.zsh
manuals: $(MANUALS)
$(MANUALS): $(BUILD)/neocog.%: $(BUILD)/neocog
	if $(RUN_NEOCOG) --version >/dev/null 2>&1; then \
		$(RUN_NEOCOG) $(if $(filter 1,$*),--man,--completion $*) >$@; \
	else rm -f $@; echo "$@ is left out: $(RUN_NEOCOG) does not run here; set RUN_NEOCOG" >&2; fi
install_manual = test ! -e $(BUILD)/$(1) || $(INSTALL) -D -m 644 $(BUILD)/$(1) "$(DESTDIR)$(2)"

refresh_loader = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then \
	PATH="$$PATH:/sbin" ldconfig || true; fi

install: all $(PROGRAMS)
	$(INSTALL) -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(HEADERS)
	$(call install_manual,neocog.1,$(MANDIR)/man1/neocog.1)
	$(call install_manual,neocog.bash,$(BASHDIR)/neocog)
	$(call install_manual,neocog.zsh,$(ZSHDIR)/_neocog)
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
		"$(DESTDIR)$(MANDIR)/man1/neocog.1" "$(DESTDIR)$(BASHDIR)/neocog" "$(DESTDIR)$(ZSHDIR)/_neocog" \
		$(foreach file,$(notdir $(HEADERS)),"$(DESTDIR)$(INCLUDEDIR)/$(file)") \
		$(foreach file,$(SHARED) $(SONAME) libneocog.so libneocog.a pkgconfig/neocog.pc, \
			"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -rf "$(DESTDIR)$(LIBDIR)/neocog-modules"
	@$(refresh_loader)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR="$(abspath $(BUILD))/deb/debian/neocog" PREFIX=/usr LIBDIR=/usr/lib \
		ZSHDIR=/usr/share/zsh/vendor-completions
	mk/package-deb $(BUILD)/deb $(VERSION) $(BUILD)

# What python/build_hook.py puts inside the package. Its program uses the library beside it, so that
# the wheel holds the kernels once.
wheel-parts: $(BUILD)/$(SHARED) $(PROGRAM_OBJECTS) $(WHEEL_MODULES)
	$(if $(PARTS),,$(error wheel-parts needs PARTS=FOLDER))
	mkdir -p "$(PARTS)/modules"
	$(STRIP) --strip-unneeded $(BUILD)/$(SHARED) -o "$(PARTS)/$(SONAME)"
	$(LINK) -s $(PROGRAM_OBJECTS) $(BUILD)/$(SHARED) -lm -Wl,-rpath,'$$ORIGIN' -o "$(PARTS)/neocog"
	for module in $(WHEEL_MODULES); do \
		$(STRIP) --strip-unneeded $$module -o "$(PARTS)/modules/$${module##*/}" || exit; done
