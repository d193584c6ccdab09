/*
 * The planner's bipartite matching of events to the counters of several passes.
 *
 * A flexible event needs one counter and may move to any pass. Groups and events that need a pair,
 * a filter register or to be alone are pinned: the matching moves them only within their pass.
 */
#ifndef PMU_ASSIGN_H
#define PMU_ASSIGN_H

#include "../plan.h"

/* The uses of pmu_placement.scratch. Each holds an event's index, or PMU_NO_EVENT. */
enum {
    PMU_LINK_QUEUE,  /* the next in the search's queue */
    PMU_LINK_PARENT, /* the event that would take this one's counter */
    PMU_LINK_ORDER,  /* the next unit to be planned */
};

struct pmu_planner {
    const struct pmu_event *events;
    struct pmu_placement *placements;
    struct pmu_pass *passes;
    size_t count, capacity;                /* of `events` and of `passes` */
    size_t open;                           /* passes in use */
    uint32_t usable;                       /* counters, without the clocks */
    uint16_t first_free[PMU_MAX_COUNTERS]; /* no earlier pass has room on this counter */
    size_t first_unit;                     /* the head of the PMU_LINK_ORDER list */
    size_t pinned_units, steps_left;
};

/* A run of events that must share a pass: a group, or one event. */
struct pmu_unit {
    size_t first, end;
};

bool pmu_is_pinned(const struct pmu_event *event);

void pmu_clear_pass(struct pmu_pass *pass);

/* Adds a unit to a pass that holds only pinned events, or returns false and leaves them there. */
bool pmu_pin_unit(struct pmu_planner *planner, size_t index, struct pmu_unit unit);

/* Takes a unit, which may be empty, and every flexible event out of a pass. */
void pmu_unpin_unit(struct pmu_planner *planner, size_t index, struct pmu_unit unit);

/* Gives an event a counter, moving others as needed. False means that no such moves exist. */
bool pmu_assign_counter(struct pmu_planner *planner, size_t root);

/* Whether a pass holds this value in this filter register. */
bool pmu_has_filter(const struct pmu_pass *pass, uint32_t msr, uint64_t value);

#endif
