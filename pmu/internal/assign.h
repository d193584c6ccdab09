/*
 * Private: the planner's bipartite matching of events to the counters of several passes.
 *
 * A "loose" event needs one counter and may move to any pass. All others are "pinned": the planner
 * chooses their pass, and the matching only moves them within it.
 */
#ifndef PMU_SEATING_H
#define PMU_SEATING_H

#include "../plan.h"

/* The uses of pmu_placement.scratch. Each holds an event's index, or PMU_NO_EVENT. */
enum {
    PMU_LINK_QUEUE,   /* the next in the search's queue */
    PMU_LINK_WANTING, /* the event that would take this one's counter */
    PMU_LINK_ORDER,   /* the next unit to be planned */
};

struct pmu_seating {
    const struct pmu_event *events;
    struct pmu_placement *placements;
    struct pmu_pass *passes;
    size_t open;                           /* passes in use */
    uint32_t usable;                       /* counters, without the clocks */
    uint16_t first_free[PMU_MAX_COUNTERS]; /* no earlier pass has room on this counter */
};

/* A run of events that must share a pass: a group, or one event. */
struct pmu_unit {
    size_t first, end;
};

bool pmu_is_pinned(const struct pmu_event *event);

/* Empties a pass. */
void pmu_clear_pass(struct pmu_pass *pass);

/* Adds a unit to a pass that holds only pinned events, or returns false and leaves them there. */
bool pmu_pin_unit(struct pmu_seating *seating, size_t index, struct pmu_unit unit);

/* Takes a unit, which may be empty, and every loose event out of a pass. */
void pmu_unpin_unit(struct pmu_seating *seating, size_t index, struct pmu_unit unit);

/* Seats a loose event, moving others as needed. False means that no such moves exist. */
bool pmu_seat(struct pmu_seating *seating, size_t newcomer);

/* Whether a pass holds this value in this filter register. */
bool pmu_has_filter(const struct pmu_pass *pass, uint32_t msr, uint64_t value);

#endif
