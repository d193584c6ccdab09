# libFuzzer targets for the parsers: tests/fuzz/fuzz_NAME.c, seeded from tests/fuzz/seeds/NAME/.
# The corpus grows in the build folder, where a finding is left too.

FUZZ_SECONDS ?= 300
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/fuzz/%)
# Unlike GCC, clang warns of a table row that leaves its last members zero.
FUZZ_CFLAGS = $(HOSTED_CFLAGS) -fsanitize=fuzzer-no-link -Wno-missing-field-initializers
FUZZ_OBJECTS = $(patsubst %.c,$(BUILD)/fuzz/objects/%.o,$(HOSTED_SOURCES))
FUZZ ?= $(FUZZ_NAMES)

.PHONY: fuzz fuzz-programs
fuzz: $(FUZZ:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS (300); FUZZ=NAME picks one
fuzz-programs: $(FUZZ:%=$(BUILD)/fuzz/%)

fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -artifact_prefix=$<.finding- $<.corpus \
	    tests/fuzz/seeds/$* >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "$*: no finding. $$(tail -n 1 $<.log)"

$(BUILD)/fuzz/objects/%.o: %.c mk/fuzz.mk
	@mkdir -p $(@D)
	$(Q)clang $(FUZZ_CFLAGS) -MMD -MP -c $< -o $@

.SECONDEXPANSION:
$(BUILD)/fuzz/product.a: $$(FUZZ_OBJECTS)
	$(Q)rm -f $@ && ar qcsT $@ $^

$(FUZZ_PROGRAMS): $(BUILD)/fuzz/%: $(BUILD)/fuzz/objects/tests/fuzz/fuzz_%.o $(BUILD)/fuzz/product.a
	$(Q)clang $(HOSTED_CFLAGS) -fsanitize=fuzzer -no-pie -Wl,--gc-sections -o $@ $^

-include $(shell find $(BUILD)/fuzz/objects -name '*.d' 2>/dev/null)
