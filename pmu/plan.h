/* The planner: a pure function from events to passes, each a set that is counted in one run. */
#ifndef PMU_PLAN_H
#define PMU_PLAN_H

#include "event.h"

enum {
    PMU_MAX_EVENTS = 4096,
    PMU_MAX_EXTRA_MSRS = 4,
    PMU_NO_EVENT = 0xffff,
};

/* Plain register data: it can be copied, kept, and run on any CPU with the same capabilities. */
struct pmu_pass {
    uint32_t slots;                   /* those that give a count, clocks included */
    uint32_t reserved;                /* counters that a paired or `alone` event blocks */
    uint32_t merged;                  /* the odd halves of pairs: programmed, never read */
    uint32_t fixed_control;           /* our fields of IA32_FIXED_CTR_CTRL */
    uint64_t select[PMU_MAX_GENERAL]; /* with the ring and enable bits */
    uint16_t event[PMU_MAX_COUNTERS]; /* the index of the event on each counter in `slots` */
    unsigned extra_count;
    struct pmu_extra {
        uint32_t msr;
        uint64_t value;
    } extra[PMU_MAX_EXTRA_MSRS];
};

/* What became of one event. */
struct pmu_placement {
    enum pmu_status status;
    const char *note;    /* the event's note, or the reason for PMU_NOT_COUNTED */
    uint16_t pass;       /* these two only for PMU_COUNTED and PMU_SUBSTITUTE */
    uint16_t slot;       /* its index in pmu_counts.value */
    uint16_t scratch[3]; /* the planner's own */
};

/* Whether an event has a pass and a slot. */
bool pmu_is_placed(const struct pmu_placement *placement);

PMU_EXTERN_INLINE bool pmu_is_placed(const struct pmu_placement *placement)
{
    return placement->status == PMU_COUNTED || placement->status == PMU_SUBSTITUTE;
}

/*
 * Fills in placements[0..count) and returns how many of passes[0..capacity) it used; `count`
 * passes are always enough. Events that find no room, and any past PMU_MAX_EVENTS, are
 * PMU_NOT_COUNTED. So is a whole group if it cannot fit in one pass or has an unsupported member.
 *
 * The number of passes is the least possible for events that need only a counter each. Groups,
 * pairs and filter registers make it bin packing: a bounded search finds the least for a few dozen
 * events, and beyond that they are packed first-fit, largest first. Time is near-linear in `count`
 * as long as the events have only a few different masks, as on any real CPU.
 */
size_t pmu_plan(const struct pmu_caps *caps, const struct pmu_event *events, size_t count,
                struct pmu_placement *placements, struct pmu_pass *passes, size_t capacity);

#endif
