/* Reads `cpio -o -H newc` archives, which carry many files in one boot module. */
#ifndef LIB_CPIO_H
#define LIB_CPIO_H

#include "lib/base.h"

struct cpio_member {
    const char *name;
    const uint8_t *data;
    size_t size;
};

enum cpio_result {
    CPIO_MEMBER,
    CPIO_END,
    CPIO_DAMAGED,
};

bool cpio_is_archive(const void *data, size_t size);

/* The next regular file from `*offset`, which starts at 0. The member points into the archive. */
enum cpio_result cpio_next(const void *archive, size_t size, size_t *offset,
                           struct cpio_member *member);

#endif
