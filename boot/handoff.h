/* Between the EFI program and the kernel that it carries. They are always built together. */
#ifndef BOOT_HANDOFF_H
#define BOOT_HANDOFF_H

#include "kernel/machine/boot_info.h"

struct handoff {
    struct boot_info boot; /* without `path` and `write_volume` */

    /* Page tables with the firmware's mappings, the image and the direct map's first 4 GiB. */
    uint64_t bridge;

    /* NULL once boot services have exited. It is called on the bridge, with interrupts off. */
    volume_writer *write_volume;
};

/* The first bytes of the image, in boot/entry.asm. */
struct image_header {
    /* Jump here on the bridge, with interrupts off and the bss zeroed. */
    void (*entry)(const struct handoff *handoff);
    const char *start, *end;
};

#endif
