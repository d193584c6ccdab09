# The screen's font, the EFI program and the bootable images.

FONT_FOLDER ?= /usr/share/consolefonts
EFI_INCLUDE ?= /usr/include/efi
EFI_LIBRARY ?= /usr/lib

# $(call cut_font,HEADER_BYTES,GLYPH_BYTES) takes the 95 printable ASCII glyphs from a PSF file.
cut_font = mkdir -p $(@D) && gzip -dc $< | tail -c +$$((1 + $(1) + 32 * $(2))) \
    | head -c $$((95 * $(2))) >$@

$(BUILD)/generated/font-8x16.bin: $(FONT_FOLDER)/spleen-8x16.psfu.gz
	$(Q)$(call cut_font,4,16)

$(BUILD)/generated/font-12x24.bin: $(FONT_FOLDER)/spleen-12x24.psfu.gz
	$(Q)$(call cut_font,32,48)

$(BUILD)/kernel/arch/screen_font.asm.o: NASM += -I$(BUILD)/generated/
$(BUILD)/kernel/arch/screen_font.asm.o: $(BUILD)/generated/font-8x16.bin \
    $(BUILD)/generated/font-12x24.bin

EFI_SOURCES := $(sort $(wildcard boot/efi/*.c boot/efi/*.asm)) boot/info.c boot/uefi.c \
    arch/memory_map.c $(addprefix kernel/request/,words.c settings.c console_option.c) \
    $(addprefix lib/,cpio.c format.c libc.c number.c problem.c string.c unicode.c)
EFI_OBJECTS := $(EFI_SOURCES:%=$(BUILD)/efi/%.o)
EFI_HEADERS := -isystem $(EFI_INCLUDE) -isystem $(EFI_INCLUDE)/x86_64 -DGNU_EFI_USE_MS_ABI
EFI_FLAGS = $(COMMON_CFLAGS) $(EFI_HEADERS) -fshort-wchar \
    -DKERNEL_IMAGE='"$(BUILD)/efi/kernel.bin"'

# The parts that a unit test runs against a made-up firmware.
EFI_HOSTED := $(addprefix $(BUILD)/hosted/boot/efi/,memory.o display.o)

$(BUILD)/hosted/product.a: $(EFI_HOSTED)
$(EFI_HOSTED) $(BUILD)/hosted/tests/unit/boot/test_firmware.o: HOSTED_CFLAGS += $(EFI_HEADERS)
$(BUILD)/lint/boot/efi/%.tidy: TIDY_FLAGS = $(EFI_FLAGS)
$(BUILD)/lint/tests/unit/boot/test_firmware.c.tidy: TIDY_FLAGS = $(EFI_FLAGS)

$(BUILD)/efi/%.c.o: %.c mk/images.mk
	@mkdir -p $(@D)
	$(Q)$(KERNEL_CC) $(EFI_FLAGS) -O2 -ffreestanding -fpie -fno-stack-protector -mno-red-zone \
	    -fno-asynchronous-unwind-tables -fcf-protection=none -mgeneral-regs-only \
	    -fno-strict-aliasing -MMD -MP -c $< -o $@

$(BUILD)/efi/%.asm.o: %.asm arch/function.inc
	@mkdir -p $(@D)
	$(Q)$(NASM) $< -o $@

$(BUILD)/efi/kernel.bin: $(BUILD)/bareperf.elf
	@mkdir -p $(@D)
	$(Q)objcopy -O binary $< $@

$(BUILD)/efi/boot/efi/kernel.c.o: $(BUILD)/efi/kernel.bin

$(BUILD)/efi/program.so: $(EFI_OBJECTS)
	$(Q)ld -shared -Bsymbolic -nostdlib --no-undefined -z noexecstack -znocombreloc \
	    -T $(EFI_LIBRARY)/elf_x86_64_efi.lds -o $@ $(EFI_LIBRARY)/crt0-efi-x86_64.o $^ \
	    -L$(EFI_LIBRARY) -lgnuefi $(shell $(KERNEL_CC) -print-libgcc-file-name)

$(BUILD)/efi/program.pe: $(BUILD)/efi/program.so
	$(Q)objcopy --strip-all -j .text -j .reloc -j .data -j .dynamic -j .rela \
	    --target efi-app-x86_64 $< $@

IMAGE_MAKER := $(wildcard scripts/bareperf_host/image/*.py)
MAKE_IMAGE = PYTHONPATH=scripts $(PYTHON) -m bareperf_host.image.build $@

$(BUILD)/bareperf.efi: $(BUILD)/efi/program.pe $(IMAGE_MAKER)
	$(Q)$(MAKE_IMAGE) $<

$(BUILD)/bareperf.img $(BUILD)/bareperf.iso: $(BUILD)/bareperf.elf $(BUILD)/bareperf.efi \
    boot/grub.cfg boot/bareperf.conf boot/README.txt
	$(Q)$(MAKE_IMAGE) $(BUILD)/bareperf.elf $(BUILD)/bareperf.efi

IMAGES := $(addprefix $(BUILD)/bareperf.,img iso efi)
RUNTIME_FILES += $(IMAGES) boot/grub.cfg boot/bareperf.conf boot/README.txt

.PHONY: images
images: $(IMAGES) ## build bareperf.img for a USB stick, and bareperf.iso, .efi and .elf

-include $(EFI_OBJECTS:.o=.d) $(EFI_HOSTED:.o=.d)
