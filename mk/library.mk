# The counter library, and its optional parts (event names; what lies beyond the core),
# for x86-64 and i386.

LIBRARY_SOURCES := $(wildcard pmu/*.c)
EXTRA_LIBRARY_SOURCES := $(wildcard pmu/extra/*.c)
# The tables are a member of their own, which the linker takes only if it is asked for.
EVENT_LIBRARY_SOURCES = $(wildcard pmu/events/*.c) $(PMU_TABLES)
LIBRARY_CFLAGS := -std=c11 -Os -g $(WARNINGS) -ffreestanding -fno-stack-protector \
	-fno-asynchronous-unwind-tables -fcf-protection=none -mgeneral-regs-only \
	-I. -ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=. -MMD -MP
# Position-independent code links at any address, whatever the kernel's code model.
LIBRARY_CFLAGS_x86_64 := -m64 -fpie -mno-red-zone
LIBRARY_CFLAGS_i386 := -m32 -march=i686 -fno-pie -fomit-frame-pointer -mpreferred-stack-boundary=2 \
	-fno-inline-functions-called-once

# $(1) is the architecture and $(2) the folder of its archives.
define library_rules
$(BUILD)/library/$(1)/%.o: %.c mk/library.mk
	@mkdir -p $$(@D)
	$(Q)$$(CC) $$(LIBRARY_CFLAGS) $$(LIBRARY_CFLAGS_$(1)) -c $$< -o $$@

$(2)/libpmu.a: $$(LIBRARY_SOURCES:%.c=$(BUILD)/library/$(1)/%.o)
$(2)/libpmu-events.a: $$(EVENT_LIBRARY_SOURCES:%.c=$(BUILD)/library/$(1)/%.o)
$(2)/libpmu-extra.a: $$(EXTRA_LIBRARY_SOURCES:%.c=$(BUILD)/library/$(1)/%.o)
$(2)/libpmu.a $(2)/libpmu-events.a $(2)/libpmu-extra.a:
	@mkdir -p $$(@D)
	$(Q)rm -f $$@
	$(Q)$$(AR) rcsD $$@ $$^

-include $$(patsubst %.c,$(BUILD)/library/$(1)/%.d,$$(LIBRARY_SOURCES) $$(EVENT_LIBRARY_SOURCES) \
	$$(EXTRA_LIBRARY_SOURCES))
endef

$(eval $(call library_rules,x86_64,$(BUILD)))
$(eval $(call library_rules,i386,$(BUILD)/i386))

.PHONY: library
all library: $(BUILD)/libpmu.a $(BUILD)/libpmu-events.a $(BUILD)/libpmu-extra.a
library: $(addprefix $(BUILD)/i386/libpmu,.a -events.a -extra.a) ## build libpmu for x86-64 and i386

# 32-bit multiboot kernels that link nothing but the library. The examples, the library's boot tests
# and its benchmark put their own programs on the same few lines of machine support.
EMBED := docs/examples/embed
EMBED_SUPPORT := $(EMBED)/start.S $(EMBED)/machine.c $(EMBED)/machine.h $(EMBED)/embed.ld \
	$(BUILD)/i386/libpmu.a
EMBED_FLAGS := -std=c11 -O2 -g $(WARNINGS) -Wno-unused-parameter $(LIBRARY_CFLAGS_i386) -I. \
	-ffreestanding -fno-stack-protector -fno-asynchronous-unwind-tables -fcf-protection=none \
	-mgeneral-regs-only -nostdlib -static -no-pie -T $(EMBED)/embed.ld \
	-Wl,--gc-sections,--build-id=none,-z,noexecstack

EXAMPLE_KERNELS := $(BUILD)/examples/embed.elf $(BUILD)/examples/tasks.elf

$(BUILD)/examples/embed.elf: $(EMBED)/main.c
$(BUILD)/examples/tasks.elf: $(wildcard docs/examples/tasks/*)
$(BUILD)/examples/tasks.elf: EMBED_FLAGS += -Os
$(BUILD)/tests/task_switch.elf: tests/peers/bench/task_switch.c
$(BUILD)/tests/library.elf: $(wildcard tests/boot/library/*)
$(EXAMPLE_KERNELS) $(BUILD)/tests/library.elf $(BUILD)/tests/task_switch.elf: $(EMBED_SUPPORT)
	@mkdir -p $(@D)
	$(Q)$(CC) $(EMBED_FLAGS) $(filter %.S %.c,$^) $(filter %.a,$^) -o $@

.PHONY: examples
examples: $(EXAMPLE_KERNELS) ## build the example kernels that embed the library

EMBED_TIDY_FLAGS := -std=c11 -m32 -ffreestanding -mgeneral-regs-only -I.
$(BUILD)/lint/$(EMBED)/%.tidy: TIDY_FLAGS = $(EMBED_TIDY_FLAGS)
$(BUILD)/lint/docs/examples/tasks/%.tidy: TIDY_FLAGS = $(EMBED_TIDY_FLAGS)
$(BUILD)/lint/tests/peers/bench/task_switch.c.tidy: TIDY_FLAGS = $(EMBED_TIDY_FLAGS)
$(BUILD)/lint/tests/boot/library/%.tidy: TIDY_FLAGS = $(EMBED_TIDY_FLAGS)
