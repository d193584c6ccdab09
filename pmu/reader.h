/* A generated function that reads many counters with RDPMC: no loop, no branch, no table. */
#ifndef PMU_READER_H
#define PMU_READER_H

#include "cpu.h"

enum pmu_reader_flag {
    PMU_READER_FENCED = 1 << 0,   /* keep earlier and later instructions out of the readings */
    PMU_READER_LOW_HALF = 1 << 1, /* store only the low 32 bits, into an array of uint32_t */
};

enum {
    PMU_READER_CODE_SIZE = 512
}; /* enough for any reader */

/* `values` has one element for each counter, and may be at any address. */
typedef void pmu_reader(void *values);

/*
 * Writes a pmu_reader for the counters in `slots` (caps->usable for all that work), and returns
 * its length, or 0 if `capacity` is too small. Fixed counters come first in the array, then
 * general ones, with no gaps. It takes 4 instructions a counter, or 3 with PMU_READER_LOW_HALF.
 * Run it only after a successful probe; outside ring 0 it needs CR4.PCE.
 */
size_t pmu_emit_reader(const struct pmu_caps *caps, uint32_t slots, unsigned flags, void *code,
                       size_t capacity);

/* Where a counter of `slots` is in the array. */
unsigned pmu_reader_index(uint32_t slots, unsigned slot);

/* The change between two full-width readings, each modulo its counter's width. */
void pmu_reader_deltas(const struct pmu_caps *caps, uint32_t slots, const uint64_t *before,
                       const uint64_t *after, uint64_t *deltas);

#endif
