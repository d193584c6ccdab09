/*
 * What the host says that this machine can count. One with a modelled PMU knows only some of its
 * CPU's event codes, and would count 0 for the others. Without the host's file, all are taken to
 * count.
 */
#ifndef KERNEL_MEASURE_COUNTABLE_H
#define KERNEL_MEASURE_COUNTABLE_H

#include "lib/base.h"
#include "pmu/pmu.h"

#define COUNTABLE_FILE "bareperf.countable"

#define NOT_MODELLED "the emulator does not model it"
#define COUNTABLE_L3 BIT(63) /* in the select of a row for an event of the L3 */

/* The file has one of these, and then rows. */
struct PACKED countable_head {
    /* Neither interrupts nor page faults change a count in ring 3, unless its event is timed. */
    uint32_t is_repeatable;
    uint32_t instructions_per_tick; /* of the TSC, while no timed event is counted */
};

/* The first that fits an event is taken. */
struct PACKED countable_row {
    uint64_t mask, select;
    uint64_t extra_bits; /* unless 0, the filter register must have one of them */
    uint32_t core_type;  /* or 0 for any */
    uint32_t is_timed;
};

/* NULL without the file. */
const struct countable_head *countable_head(void);

/* Makes an event that the machine lacks unsupported. It keeps its code and its slots. */
void countable_check(const struct pmu_caps *caps, struct pmu_event *event);

bool countable_has_l3_event(uint64_t select);

/* Whether counting the event makes the machine work out how long things take. */
bool countable_is_timed(const struct pmu_caps *caps, const struct pmu_event *event);

#endif
