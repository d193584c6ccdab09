/* What every boot path hands to the kernel. It points at nothing of the loader's but the modules.
 */
#ifndef KERNEL_BOOT_INFO_H
#define KERNEL_BOOT_INFO_H

#include "arch/acpi.h"
#include "arch/memory.h"

#define BOOT_MAX_MODULES      256
#define BOOT_MAX_COMMAND_LINE 4096

struct boot_module {
    uint64_t address, size;
    char name[256];
};

struct boot_framebuffer {
    enum {
        FRAMEBUFFER_NONE,
        FRAMEBUFFER_VGA_TEXT,
        FRAMEBUFFER_RGB,
    } kind;
    uint64_t address;
    uint32_t width, height; /* pixels, or characters in text mode */
    uint32_t pitch;         /* bytes from one row to the next */
    uint32_t bits_per_pixel;
    uint32_t red_mask, green_mask, blue_mask;
};

struct boot_info {
    const char *path;    /* the `boot` field of the machine record */
    const char *problem; /* NULL, or what the loader passed that does not fit here */
    uint64_t kernel_physical;
    struct memory_map memory; /* usable RAM; the kernel takes itself and the modules out */
    char command_line[BOOT_MAX_COMMAND_LINE];
    unsigned module_count;
    struct boot_module modules[BOOT_MAX_MODULES];
    bool has_rsdp;
    uint8_t rsdp[ACPI_RSDP_SIZE];
    struct boot_framebuffer framebuffer;
};

/*
 * Entered in long mode with interrupts off, the image mapped at its linked address and the first
 * 4 GiB mapped at DIRECT_MAP_BASE. `boot` lies in the image, and some of its RAM below 4 GiB.
 */
_Noreturn void kernel_main(struct boot_info *boot);

#endif
