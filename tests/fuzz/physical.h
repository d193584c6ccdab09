/* The fuzzer's input as physical memory, with zeros after it. */
#ifndef TESTS_FUZZ_PHYSICAL_H
#define TESTS_FUZZ_PHYSICAL_H

#include <stdlib.h>
#include <string.h>

#include "lib/base.h"

#define PHYSICAL_SIZE (16 * KIB)
#define MOST_READS    2048

static struct {
    uint8_t bytes[PHYSICAL_SIZE];
    void *reads[MOST_READS];
    unsigned read_count;
} physical;

static inline void physical_fill(const uint8_t *data, size_t size)
{
    while (physical.read_count)
        free(physical.reads[--physical.read_count]);
    memset(physical.bytes, 0, PHYSICAL_SIZE);
    memcpy(physical.bytes, data, min_u64(size, PHYSICAL_SIZE));
}

/* Each read is a block of its own, so that ASan sees a byte too many. */
static inline const void *physical_read(uint64_t address, uint64_t size)
{
    if (address > PHYSICAL_SIZE || size > PHYSICAL_SIZE - address || !size ||
        physical.read_count == MOST_READS)
        return NULL;
    void *copy = physical.reads[physical.read_count++] = malloc(size);

    return copy ? memcpy(copy, physical.bytes + address, size) : NULL;
}

#endif
