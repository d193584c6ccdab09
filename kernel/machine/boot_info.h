/* What every boot path hands to the kernel. Of the loader's memory it needs only the modules. */
#ifndef KERNEL_MACHINE_BOOT_INFO_H
#define KERNEL_MACHINE_BOOT_INFO_H

#include "arch/acpi.h"
#include "arch/memory.h"
#include "arch/screen.h"
#include "kernel/machine/volume.h"
#include "lib/problem.h"

#define BOOT_MAX_MODULES      256
#define BOOT_MAX_COMMAND_LINE 4096

struct boot_module {
    uint64_t address, size;
    char name[256];
};

struct boot_info {
    const char *path;       /* the `boot` field of the machine record */
    struct problem problem; /* empty, or what the loader passed that does not fit here */
    uint64_t kernel_physical;
    struct memory_map memory; /* usable RAM; the kernel takes itself and the modules out */
    char command_line[BOOT_MAX_COMMAND_LINE];
    unsigned module_count;
    struct boot_module modules[BOOT_MAX_MODULES];
    bool has_rsdp;
    uint8_t rsdp[ACPI_RSDP_SIZE];
    struct framebuffer framebuffer;
    volume_writer *write_volume; /* NULL unless UEFI firmware has stayed resident */
};

/*
 * Entered in long mode with interrupts off, the image mapped at its linked address and the first
 * 4 GiB mapped at DIRECT_MAP_BASE. `boot` lies in the image, and some of its RAM below 4 GiB.
 */
_Noreturn void kernel_main(struct boot_info *boot);

#endif
