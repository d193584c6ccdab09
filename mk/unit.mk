# Host tests of the image's C, under ASan and UBSan. All of it is compiled into one archive, so a
# test pulls in only what it uses, and replaces a whole source file by defining its symbols itself.

HOSTED_SOURCES := $(filter-out lib/libc.c,$(filter %.c,$(KERNEL_SOURCES))) $(EVENT_TABLES)
UNIT_SOURCES := $(sort $(shell find tests/unit -name 'test_*.c'))
UNIT_HELPERS := $(sort $(shell find tests/unit -name '*.c' ! -name 'test_*'))
UNIT_PROGRAMS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)
UNIT_LIBRARIES := -lcmocka -lpfm -lm

HOSTED_CFLAGS := $(COMMON_CFLAGS) -O1 -g -fno-pie -fno-strict-aliasing -ffunction-sections \
    -fdata-sections -fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/hosted/%.o: %.c mk/unit.mk
	@mkdir -p $(@D)
	$(Q)$(KERNEL_CC) $(HOSTED_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/hosted/product.a: $(HOSTED_SOURCES:%.c=$(BUILD)/hosted/%.o)
$(BUILD)/hosted/helpers.a: $(UNIT_HELPERS:%.c=$(BUILD)/hosted/%.o)
$(BUILD)/hosted/product.a $(BUILD)/hosted/helpers.a:
	@mkdir -p $(@D)
	$(Q)rm -f $@ && ar qcsT $@ $^

$(UNIT_PROGRAMS): $(BUILD)/unit/%: $(BUILD)/hosted/tests/unit/%.o $(BUILD)/hosted/helpers.a \
    $(BUILD)/hosted/product.a
	@mkdir -p $(@D)
	$(Q)$(KERNEL_CC) $(HOSTED_CFLAGS) -no-pie -Wl,--gc-sections -o $@ $^ $(UNIT_LIBRARIES)

.PHONY: unit-tests
unit-tests: $(UNIT_PROGRAMS)

-include $(patsubst %.c,$(BUILD)/hosted/%.d,$(HOSTED_SOURCES) $(UNIT_SOURCES) $(UNIT_HELPERS))
