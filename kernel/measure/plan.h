/* The events of one command on one CPU, and the passes that count them. All in scratch memory. */
#ifndef KERNEL_MEASURE_PLAN_H
#define KERNEL_MEASURE_PLAN_H

#include "kernel/log/status.h"
#include "kernel/measure/sides.h"
#include "lib/problem.h"
#include "pmu/pmu.h"

struct plan {
    size_t count;
    struct pmu_event *events;
    const char **names;       /* as the user spelt them */
    bool *are_durations;      /* of the first `parsed_count` */
    struct side_event *sides; /* likewise */
    size_t parsed_count;
    size_t asked_count, capacity; /* those of metrics come after the ones that were asked for */
    unsigned default_rings;
    uint64_t *periods; /* from a period= term, else 0 */
    struct pmu_placement *placements;
    size_t pass_count;
    struct pmu_pass *passes;
    uint32_t *side_slots; /* for each pass */
    bool *are_rough;      /* for each pass: a model has not worked out its time */
};

/* Fills in the events and their names from comma-separated lists. Errors are reported. */
enum status plan_parse(struct plan *plan, const struct pmu_caps *caps, const char *const *lists,
                       size_t list_count, unsigned default_rings);

bool plan_make_room_for_metrics(struct plan *plan);

/* Finds or adds a metric's event. With `may_be_unknown`, an unknown name costs only its row. */
bool plan_add_event(struct plan *plan, const struct pmu_caps *caps, const char *name,
                    bool may_be_unknown, size_t *index, struct problem *problem);

static inline bool same_event(const struct pmu_event *a, const struct pmu_event *b)
{
    return a->generic == b->generic && a->select == b->select && a->rings == b->rings &&
           a->extra_value == b->extra_value;
}

static inline enum side_kind plan_side_kind(const struct plan *plan, size_t index)
{
    return index < plan->parsed_count ? plan->sides[index].kind : SIDE_NONE;
}

/* perf's duration_time is the TSC, and its readings are turned into nanoseconds. */
#define DURATION_EVENT "duration_time"

static inline bool plan_is_duration(const struct plan *plan, size_t index)
{
    return index < plan->parsed_count && plan->are_durations[index];
}

/* Whether it has events, and none needs a PMU. */
bool plan_has_only_times(const struct plan *plan);

/* Has a pass count one more event, which has no placement. False if it has no room. */
bool pass_add_event(struct pmu_pass *pass, const struct pmu_caps *caps,
                    const struct pmu_event *event, unsigned *slot);

/* Has a model work out the time of a pass, by adding cycles to it. False if it has no room. */
bool plan_time_pass(struct plan *plan, const struct pmu_caps *caps, size_t pass);

/* Fills in the placements and passes from the events. */
enum status plan_passes(struct plan *plan, const struct pmu_caps *caps);

/* Whether two CPUs use the same counters in each pass. */
bool plans_are_alike(const struct plan *first, const struct plan *second);

/* The same as plan_passes(), with each event alone in its pass, where it has the index 0. */
enum status plan_a_pass_each(struct plan *plan, const struct pmu_caps *caps);

#endif
