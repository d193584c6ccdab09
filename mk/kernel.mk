# The kernel: every C and NASM file under these folders, but for the EFI program.

KERNEL_FOLDERS := boot arch lib kernel pmu
KERNEL_SOURCES := $(filter-out boot/efi/%, \
    $(sort $(shell find $(KERNEL_FOLDERS) -name '*.c' -o -name '*.asm')))
EVENT_TABLES := $(BUILD)/generated/pmu_tables.c
KERNEL_OBJECTS := $(KERNEL_SOURCES:%=$(BUILD)/kernel/%.o) $(BUILD)/kernel/pmu_tables.o \
    $(BUILD)/kernel/call_names.o

# CC and CFLAGS are the user's, for workloads, so the image does not take them from the environment.
KERNEL_CC ?= gcc
COMMON_CFLAGS := -std=gnu11 -I. $(WARNINGS) -DBAREPERF_VERSION='"$(VERSION)"'
KERNEL_CFLAGS := $(COMMON_CFLAGS) -O2 -g -ffreestanding -fno-pic -fno-stack-protector \
    -fno-asynchronous-unwind-tables -fcf-protection=none -mcmodel=kernel -mno-red-zone \
    -mgeneral-regs-only -ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=. \
    -fno-jump-tables -fno-delete-null-pointer-checks -fno-strict-aliasing
NASM := nasm -f elf64 -Werror
KERNEL_LINK = ld -T linker.ld -nostdlib -z max-page-size=4096 -z noexecstack --gc-sections \
    --build-id=sha1 -o $@ $(filter %.o,$^) $(shell $(KERNEL_CC) -print-libgcc-file-name)

# Metrics are in floating point. They are worked out between runs, never within one.
$(BUILD)/kernel/kernel/metric/%: KERNEL_CFLAGS := $(filter-out -mgeneral-regs-only,$(KERNEL_CFLAGS))

all: $(BUILD)/bareperf.elf

$(BUILD)/kernel/%.c.o: %.c Makefile mk/kernel.mk
	@mkdir -p $(@D)
	$(Q)$(KERNEL_CC) $(KERNEL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/kernel/%.asm.o: %.asm $(wildcard arch/*.inc kernel/*/*.inc)
	@mkdir -p $(@D)
	$(Q)$(NASM) $< -o $@

$(BUILD)/generated/call_names.c: mk/kernel.mk
	@mkdir -p $(@D)
	$(Q)(echo '#include "kernel/workload/linux/calls/calls.h"'; \
	    echo 'const char *const system_call_names[] = {'; \
	    $(KERNEL_CC) -E -dM -include asm/unistd_64.h -x c /dev/null \
	        | sed -n 's/^#define __NR_\(.*\) \([0-9]*\)$$/[\2] = "\1",/p'; \
	    echo '};') >$@

$(BUILD)/kernel/pmu_tables.o $(BUILD)/kernel/call_names.o: \
    $(BUILD)/kernel/%.o: $(BUILD)/generated/%.c
	@mkdir -p $(@D)
	$(Q)$(KERNEL_CC) $(KERNEL_CFLAGS) -g0 -MMD -MP -c $< -o $@

# The image names its own functions. They are listed from a first link, and since the list goes
# after all code, the second link moves none of them.
$(BUILD)/kernel/no_symbols.asm: mk/symbols.awk
	@mkdir -p $(@D)
	$(Q)awk -f $< /dev/null >$@

$(BUILD)/kernel/first.elf: $(KERNEL_OBJECTS) $(BUILD)/kernel/no_symbols.o linker.ld
	$(Q)$(KERNEL_LINK)

$(BUILD)/kernel/symbols.asm: $(BUILD)/kernel/first.elf mk/symbols.awk
	$(Q)nm -n -S $< | awk -f mk/symbols.awk >$@

$(BUILD)/kernel/symbols.o $(BUILD)/kernel/no_symbols.o: %.o: %.asm
	$(Q)cd $(@D) && $(NASM) $(<F) -o $(@F)

$(BUILD)/bareperf.debug: $(KERNEL_OBJECTS) $(BUILD)/kernel/symbols.o linker.ld
	$(Q)$(KERNEL_LINK)

# Another run may be booting the old image, so the new one takes its place in one step.
$(BUILD)/bareperf.elf: $(BUILD)/bareperf.debug
	$(Q)objcopy --strip-debug $< $@.new && mv $@.new $@

.PHONY: debug
debug: $(BUILD)/bareperf.elf ## boot on the emulator and wait for gdb; ARGS is the request
	@echo "In another terminal: gdb $(BUILD)/bareperf.debug -ex 'target remote $(BUILD)/gdb.socket'" \
	    "-ex 'hbreak kernel_main' -ex continue"
	$(Q)scripts/bareperf --timeout 3600 emulate -- -kernel $< -append "$(ARGS)" -S \
	    -gdb unix:$(BUILD)/gdb.socket,server=on,wait=off

-include $(KERNEL_OBJECTS:.o=.d)
