/* Writing to the volume that the image was started from, through firmware that stayed resident. */
#ifndef KERNEL_MACHINE_VOLUME_H
#define KERNEL_MACHINE_VOLUME_H

#include "lib/base.h"

struct volume_write {
    char name[256]; /* a file in the root */
    bool create;    /* make it, and fail if it exists; otherwise add to it */
    uint64_t physical, size;
    uint64_t offset; /* in the file, where a write that failed may have left a part */
};

enum volume_result {
    VOLUME_WRITTEN,
    VOLUME_EXISTS,
    VOLUME_READ_ONLY,
    VOLUME_FULL,
    VOLUME_FAILED,
};

/* For the boot CPU only. Firmware runs meanwhile, with its own interrupts. */
typedef enum volume_result volume_writer(const struct volume_write *write);

#endif
