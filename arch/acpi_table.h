/* Reading one ACPI table, or one entry of it, whatever its length claims. */
#ifndef ARCH_ACPI_TABLE_H
#define ARCH_ACPI_TABLE_H

#include "lib/base.h"

struct table {
    const uint8_t *bytes;
    uint64_t size;
};

/* Older revisions of a table are shorter, and what they lack reads as 0. */
static inline uint64_t field(struct table table, uint64_t offset, unsigned size)
{
    return offset + size <= table.size ? load_le(table.bytes + offset, size) : 0;
}

/* For a list of entries that start with their type and length. Empty at the end of the table. */
static inline struct table next_entry(struct table table, uint64_t *at)
{
    uint64_t start = *at, size = field(table, start + 1, 1);

    *at += size;
    return size >= 2 && *at <= table.size ? (struct table){table.bytes + start, size}
                                          : (struct table){0};
}

#endif
