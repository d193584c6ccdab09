/*
 * A slot is a place to count: a general counter, a fixed counter or a free-running clock. One
 * numbering covers them all, so any set of them is a 32-bit mask.
 */
#ifndef PMU_SLOT_H
#define PMU_SLOT_H

#include "ops.h"

enum {
    PMU_MAX_GENERAL = 16,             /* general counter n is slot n */
    PMU_MAX_FIXED = 8,                /* fixed counter n is slot PMU_SLOT_FIXED + n */
    PMU_SLOT_FIXED = PMU_MAX_GENERAL, /* the first fixed counter */
    PMU_MAX_COUNTERS = PMU_MAX_GENERAL + PMU_MAX_FIXED,
    PMU_SLOT_TSC = PMU_MAX_COUNTERS, /* the clocks are read-only; any number of events share one */
    PMU_SLOT_MPERF,
    PMU_SLOTS,
};

#define PMU_SLOT_BIT(slot) (UINT32_C(1) << (slot))
#define PMU_FIXED_BIT(n)   PMU_SLOT_BIT(PMU_SLOT_FIXED + (n))
#define PMU_GENERAL_SLOTS  0x0000ffffu
#define PMU_FIXED_SLOTS    0x00ff0000u
#define PMU_COUNTER_SLOTS  (PMU_GENERAL_SLOTS | PMU_FIXED_SLOTS)
#define PMU_CLOCK_SLOTS    0x03000000u

/* "general 3", "fixed 0", "TSC" or "MPERF". */
const char *pmu_slot_name(unsigned slot);

/* How many slots a mask holds. */
unsigned pmu_slot_count(uint32_t slots);

/* The lowest slot of a mask that is not empty. */
unsigned pmu_first_slot(uint32_t slots);

/* The one to use first: fixed counters can do least, and low general ones have fewest errata. */
unsigned pmu_preferred_slot(uint32_t slots);

/* Runs the next statement with `slot` set to each member of `slots`, lowest first. */
#define PMU_FOR_EACH_SLOT(slot, slots)                                                             \
    for (uint32_t slot##_left = (slots), slot;                                                     \
         slot##_left && ((slot) = pmu_first_slot(slot##_left), true);                              \
         slot##_left &= slot##_left - 1)

/* Counter slots as bits of the global control and status registers, and back. */
uint64_t pmu_global_bits(uint32_t slots);
uint32_t pmu_global_slots(uint64_t bits);

PMU_EXTERN_INLINE unsigned pmu_first_slot(uint32_t slots)
{
    return (unsigned)__builtin_ctz(slots);
}

PMU_EXTERN_INLINE unsigned pmu_preferred_slot(uint32_t slots)
{
    return pmu_first_slot(slots & PMU_FIXED_SLOTS ? slots & PMU_FIXED_SLOTS : slots);
}

PMU_EXTERN_INLINE uint64_t pmu_global_bits(uint32_t slots)
{
    return (slots & PMU_GENERAL_SLOTS) | (uint64_t)((slots & PMU_FIXED_SLOTS) >> PMU_SLOT_FIXED)
                                             << 32;
}

PMU_EXTERN_INLINE uint32_t pmu_global_slots(uint64_t bits)
{
    return ((uint32_t)bits & PMU_GENERAL_SLOTS) |
           ((uint32_t)(bits >> 32) << PMU_SLOT_FIXED & PMU_FIXED_SLOTS);
}

#endif
