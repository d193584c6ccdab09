# Installation. PREFIX/lib/bareperf repeats the checkout's layout for the files that the command
# reads, so the same code finds them in both.

PREFIX ?= /usr/local
TARGET = $(DESTDIR)$(PREFIX)
PACKAGE = $(BUILD)/bareperf_$(VERSION)_amd64.deb
PACKAGE_TREE = $(BUILD)/deb
HOST_MODULE = PYTHONPATH=scripts $(PYTHON) -m bareperf_host.cli
PUBLIC_HEADERS = $(sort $(shell realpath --relative-to=. \
	$(filter %.h,$(shell $(CC) -MM -ffreestanding -x c pmu/pmu.h pmu/events/events.h \
	$(wildcard pmu/extra/*.h)))))
WORKLOAD_HEADERS = $(wildcard include/*)

# The images hold Spleen's glyphs and libpfm4's event names, whose licences ask for their notices.
SPLEEN_NOTICE ?= /usr/share/doc/fonts-spleen/copyright
LIBPFM_NOTICE ?= /usr/share/doc/libpfm4/copyright
install_notice = if [ -f "$(1)" ]; \
	then install -D -m 644 "$(1)" "$(TARGET)/share/doc/bareperf/notices/$(2)"; \
	else echo "bareperf: $(1) is missing: add the notice of $(2) before you distribute" >&2; fi

# What the command reads at run time. Other parts add theirs.
RUNTIME_FILES += scripts/bareperf scripts/setup scripts/packages.txt scripts/bareperf_host \
	scripts/event_tables $(wildcard $(BUILD)/bareperf.tables) \
	$(shell find kernel -name '*.def') $(BUILD)/bareperf.elf emulator $(WORKLOAD_HEADERS)

# $(call copy,FILES,FOLDER) copies files and folders, with their paths, readable by all.
# ls is there to fail for a missing file, since the pipe hides the first tar's status.
copy = ls -d $(1) >/dev/null && mkdir -p "$(2)" && \
	tar -c --exclude=__pycache__ --mode=a+rX,go-w \
	$(1) | tar -x --no-same-owner -p -C "$(2)"
comma_separated = $(shell scripts/setup --list $(1) | paste -sd, | sed 's/,/, /g')

.PHONY: install uninstall deb install-files

install: all images ## install under PREFIX (/usr/local), staged in DESTDIR if that is set
	$(Q)umask 022 && $(MAKE) with-rules install-files
	$(Q)$(if $(DESTDIR),,umask 022 && $(PYTHON) -m compileall -q "$(TARGET)/lib/bareperf/scripts")
	@echo "installed $(TARGET)/bin/bareperf"

install-files: uninstall
	$(Q)$(call copy,$(RUNTIME_FILES),$(TARGET)/lib/bareperf)
	$(Q)$(call copy,$(PUBLIC_HEADERS),$(TARGET)/include)
	$(Q)install -m 644 $(WORKLOAD_HEADERS) "$(TARGET)/include"
	$(Q)$(call copy,$(wildcard *.md) LICENSE docs,$(TARGET)/share/doc/bareperf)
	$(Q)$(call install_notice,$(SPLEEN_NOTICE),spleen)
	$(Q)$(call install_notice,$(LIBPFM_NOTICE),libpfm4)
	$(Q)cd "$(TARGET)" && mkdir -p bin lib/pkgconfig share/man/man1 share/bash-completion/completions
	$(Q)echo $(VERSION) >"$(TARGET)/lib/bareperf/VERSION"
	$(Q)ln -s ../lib/bareperf/scripts/bareperf "$(TARGET)/bin/bareperf"
	$(Q)install -m 644 $(BUILD)/libpmu.a $(BUILD)/libpmu-events.a $(BUILD)/libpmu-extra.a \
	    "$(TARGET)/lib"
	$(Q)sed 's/@VERSION@/$(VERSION)/' scripts/packaging/pmu.pc >"$(TARGET)/lib/pkgconfig/pmu.pc"
	$(Q)$(HOST_MODULE).manpage >"$(TARGET)/share/man/man1/bareperf.1"
	$(Q)$(HOST_MODULE).completion >"$(TARGET)/share/bash-completion/completions/bareperf"

uninstall: ## remove what `make install` put under PREFIX
	$(Q)[ ! -d "$(TARGET)" ] || (cd "$(TARGET)" && \
		rm -rf lib/bareperf share/doc/bareperf && \
		rm -f bin/bareperf lib/libpmu.a lib/libpmu-events.a lib/libpmu-extra.a lib/pkgconfig/pmu.pc \
			share/man/man1/bareperf.1 \
			share/bash-completion/completions/bareperf \
			$(WORKLOAD_HEADERS) $(addprefix include/,$(PUBLIC_HEADERS)))

deb: all images ## build a Debian package in build/
	$(Q)rm -rf $(PACKAGE_TREE)
	$(Q)umask 022 && $(MAKE) with-rules install-files DESTDIR=$(PACKAGE_TREE) PREFIX=/usr
	$(Q)gzip -9n $(PACKAGE_TREE)/usr/share/man/man1/bareperf.1
	$(Q)cd $(PACKAGE_TREE)/usr/share/doc/bareperf && cp LICENSE copyright
	$(Q)install -D -t $(PACKAGE_TREE)/DEBIAN scripts/packaging/postinst scripts/packaging/prerm
	$(Q)sed -e 's/@VERSION@/$(VERSION)/' -e "s/@SIZE@/$$(du -sk $(PACKAGE_TREE) | cut -f1)/" \
		-e 's/@DEPENDS@/$(call comma_separated,run images)/' \
		-e 's/@RECOMMENDS@/$(call comma_separated,emulator nested pictures)/' \
		scripts/packaging/control >$(PACKAGE_TREE)/DEBIAN/control
	$(Q)dpkg-deb --root-owner-group -Zgzip --build $(PACKAGE_TREE) $(PACKAGE)
