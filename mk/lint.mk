# `make lint` and the editor's helpers. clang-tidy leaves a stamp for each file, so a second run
# looks only at what changed. A part that needs other flags sets TIDY_FLAGS for its own stamps.

find_files = $(sort $(patsubst ./%,%,$(shell find . \( -name .git -o -path './$(BUILD)' \) -prune \
    -o -type f \( $(1) \) -print)))
# The release's fixtures stand for users' code, which does not follow our rules as they change.
C_FILES = $(filter-out tests/release/fixtures/%,$(call find_files,-name '*.[ch]' -o -name '*.cpp'))
PYTHON_FILES = $(call find_files,-name '*.py') scripts/bareperf mk/check-layers mk/generate-docs
SHELL_FILES = $(shell grep -lIE '^.!/.*\b(ba)?sh$$|^. shellcheck shell=' \
    $(call find_files,! -name '*.py' ! -name '*.md'))

# The emulator's model needs QEMU's headers, and has its own rule.
TIDY_FILES = $(filter-out emulator/model/%,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(COMMON_CFLAGS) -Iinclude -Ipmu
TIDY_HEADERS = '^(\./)?(arch|boot|include|kernel|lib|pmu|tests|docs)/'

.PHONY: lint lint-format lint-tidy lint-python lint-shell lint-layers format

lint: ## check the format, the C, the Python, the shell scripts and the layers
lint: lint-format lint-tidy lint-python lint-shell lint-layers

lint-format:
	$(Q)clang-format --dry-run --Werror $(C_FILES)

lint-tidy:
	$(Q)$(MAKE) $(if $(V),,-s) with-rules $(TIDY_FILES:%=$(BUILD)/lint/%.tidy)

$(BUILD)/lint/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet --header-filter=$(TIDY_HEADERS) $< -- $(TIDY_FLAGS) >$@.log 2>&1 \
	    || { cat $@.log; exit 1; }
	$(Q)clang $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $< && touch $@

lint-python:
	$(Q)$(PYTHON) -m flake8 $(PYTHON_FILES)
	$(Q)MYPYPATH=scripts $(PYTHON) -m mypy --strict --cache-dir=$(BUILD)/lint/mypy \
	    --scripts-are-modules $(filter scripts/% mk/%,$(PYTHON_FILES))

lint-shell:
	$(Q)shellcheck $(SHELL_FILES)

lint-layers: $(filter $(BUILD)/kernel/pmu%,$(KERNEL_OBJECTS))
	$(Q)$(PYTHON) mk/check-layers $^

format: ## format the C
	$(Q)clang-format -i $(C_FILES)

.PHONY: compile_commands.json
compile_commands.json: ## write it, for clangd
	$(Q)bear -- $(MAKE) -B with-rules $(BUILD)/bareperf.elf unit-tests

-include $(shell find $(BUILD)/lint -name '*.tidy.d' 2>/dev/null)
