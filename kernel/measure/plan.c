#include "kernel/measure/plan.h"

#include "arch/memory.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/measure/countable.h"
#include "kernel/measure/tables.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"
#include "pmu/counter.h"
#include "pmu/events/events.h"

#define MOST_EVENTS_OF_METRICS 1000

/* A comma may also separate the terms of one event, so this is an upper bound. */
static size_t most_events(const char *const *lists, size_t list_count)
{
    size_t most = list_count;

    for (size_t i = 0; i < list_count; i++)
        for (const char *c = lists[i]; *c; c++)
            most += *c == ',';
    return min_u64(most, PMU_MAX_EVENTS);
}

static const char *name_of(const struct pmu_event_label *label)
{
    size_t size = label->length + label->modifiers_length + 2;
    char *name = memory_scratch(size, 1);

    if (name)
        format(name, size, "%.*s%s%.*s", (int)label->length, label->text,
               label->modifiers_length ? ":" : "", (int)label->modifiers_length, label->modifiers);
    return name;
}

/* The library has no clock in seconds, and so has refused it. */
static bool make_duration(struct pmu_event *event, const struct pmu_event_label *label)
{
    char name[sizeof(DURATION_EVENT) + 1];
    unsigned group = event->group;
    int length = 0;

    /* As in perf, modifiers change nothing. */
    while (length < (int)label->length && label->text[length] != ':')
        length++;
    if (!same_name(format(name, sizeof(name), "%.*s", length, label->text), DURATION_EVENT) ||
        event->status != PMU_NOT_SUPPORTED)
        return false;
    pmu_event_tsc(event);
    event->group = group;
    if (!tsc_rate().hz)
        pmu_event_unsupported(event, "the TSC's rate is unknown: count tsc");
    return true;
}

enum status plan_parse(struct plan *plan, const struct pmu_caps *caps, const char *const *lists,
                       size_t list_count, unsigned default_rings)
{
    size_t capacity = most_events(lists, list_count);
    struct pmu_event_label *labels = SCRATCH_ARRAY(struct pmu_event_label, capacity);
    struct pmu_parse_error error;

    *plan = (struct plan){
        .events = SCRATCH_ARRAY(struct pmu_event, capacity),
        .names = SCRATCH_ARRAY(const char *, capacity),
        .are_durations = SCRATCH_ARRAY(bool, capacity),
        .sides = SCRATCH_ARRAY(struct side_event, capacity),
        .default_rings = default_rings,
        .periods = SCRATCH_ARRAY(uint64_t, capacity),
    };
    if (!labels || !plan->events || !plan->names || !plan->are_durations || !plan->periods ||
        !plan->sides)
        return log_out_of_memory("the events");
    for (size_t i = 0; i < list_count; i++)
        if (!pmu_parse_events(caps, tables.events, lists[i], default_rings, plan->events, labels,
                              &plan->count, capacity, &error))
            return log_error(STATUS_BAD_REQUEST, "%s", error.text);
    plan->asked_count = plan->parsed_count = plan->count;
    for (size_t i = 0; i < plan->count; i++) {
        plan->are_durations[i] = make_duration(&plan->events[i], &labels[i]);
        side_recognise(&plan->sides[i], &plan->events[i], &labels[i]);
        plan->periods[i] = labels[i].period;
        plan->names[i] = name_of(&labels[i]);
        if (!plan->names[i])
            return log_out_of_memory("the events");
    }
    return STATUS_OK;
}

static void *grown(const void *items, size_t count, size_t capacity, size_t size)
{
    void *room = memory_scratch(capacity * size, sizeof(uint64_t));

    return room ? memcpy(room, items, count * size) : NULL;
}

#define GROW(plan, member)                                                                         \
    ((plan)->member =                                                                              \
         grown((plan)->member, (plan)->count, (plan)->capacity, sizeof(*(plan)->member)))

bool plan_make_room_for_metrics(struct plan *plan)
{
    plan->capacity = min_u64(plan->count + MOST_EVENTS_OF_METRICS, PMU_MAX_EVENTS);
    return GROW(plan, events) && GROW(plan, names) && GROW(plan, are_durations) &&
           GROW(plan, sides);
}

static bool is_planned_already(const struct plan *plan, size_t index, const char *name,
                               const struct pmu_event *event)
{
    const struct pmu_event *planned = &plan->events[index];
    bool is_same_generic = event->generic != PMU_NOT_GENERIC &&
                           planned->generic == event->generic && planned->rings == event->rings;

    return same_name(plan->names[index], name) ||
           (event->slots & PMU_COUNTER_SLOTS && planned->slots & PMU_COUNTER_SLOTS &&
            planned->status == event->status && planned->note == event->note &&
            (is_same_generic || same_event(planned, event)));
}

bool plan_add_event(struct plan *plan, const struct pmu_caps *caps, const char *name,
                    bool may_be_unknown, size_t *index, struct problem *problem)
{
    struct pmu_event event;
    struct pmu_event_label label = {name, .length = strlen(name)};
    struct pmu_parse_error error;
    size_t count = 0;

    if (!pmu_parse_events(caps, tables.events, name, plan->default_rings, &event, &label, &count, 1,
                          &error)) {
        if (!may_be_unknown)
            return problem_set(problem, "%s", error.text);
        pmu_event_raw(caps, 0, plan->default_rings, &event);
        pmu_event_unsupported(&event, "it is no event of this core");
    }
    for (*index = 0; *index < plan->count; ++*index)
        if (is_planned_already(plan, *index, name, &event))
            return true;
    if (plan->count == plan->capacity)
        return problem_set(problem, "there are more than %'d events of metrics",
                           MOST_EVENTS_OF_METRICS);
    plan->are_durations[*index] = make_duration(&event, &label);
    side_recognise(&plan->sides[*index], &event, &label);
    plan->events[*index] = event;
    plan->names[*index] = name;
    plan->parsed_count = ++plan->count;
    return true;
}

bool plan_has_only_times(const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i];
        bool is_tsc =
            event->slots == PMU_SLOT_BIT(PMU_SLOT_TSC) && event->generic == PMU_NOT_GENERIC;

        if (!is_tsc && !plan_is_duration(plan, i))
            return false;
    }
    return plan->count;
}

static bool begin_planning(struct plan *plan, const struct pmu_caps *caps)
{
    for (size_t i = 0; i < plan->count; i++)
        countable_check(caps, &plan->events[i]);
    plan->placements = SCRATCH_ARRAY(struct pmu_placement, plan->count);
    plan->passes = SCRATCH_ARRAY(struct pmu_pass, plan->count);
    plan->side_slots = SCRATCH_ARRAY(uint32_t, plan->count);
    plan->are_rough = SCRATCH_ARRAY(bool, plan->count);
    return plan->placements && plan->passes && plan->are_rough && plan->side_slots;
}

bool pass_add_event(struct pmu_pass *pass, const struct pmu_caps *caps,
                    const struct pmu_event *event, unsigned *slot)
{
    struct pmu_caps left = *caps;
    struct pmu_placement place;
    struct pmu_pass alone;

    left.usable &= caps->counters & ~(pass->slots | pass->reserved);
    if (!pmu_plan(&left, event, 1, &place, &alone, 1))
        return false;
    pass->slots |= alone.slots;
    pass->fixed_control |= alone.fixed_control;
    if (place.slot < PMU_MAX_GENERAL)
        pass->select[place.slot] = alone.select[place.slot];
    *slot = place.slot;
    return true;
}

bool plan_time_pass(struct plan *plan, const struct pmu_caps *caps, size_t pass)
{
    struct pmu_event cycles;
    unsigned slot;

    pmu_event_generic(caps, PMU_CYCLES, plan->default_rings, &cycles);
    plan->are_rough[pass] = !pass_add_event(&plan->passes[pass], caps, &cycles, &slot);
    return !plan->are_rough[pass];
}

/* A model works out the time only for a counter that needs it, so a clock gets one beside it, if
 * need be in a pass of its own. */
static void time_clock(struct plan *plan, const struct pmu_caps *caps, struct pmu_placement *place)
{
    if (plan_time_pass(plan, caps, place->pass) || plan->pass_count == plan->count)
        return;
    plan->passes[plan->pass_count] = (struct pmu_pass){.slots = PMU_SLOT_BIT(place->slot)};
    if (plan_time_pass(plan, caps, plan->pass_count))
        place->pass = plan->pass_count++;
}

static void find_rough_passes(struct plan *plan, const struct pmu_caps *caps)
{
    unsigned workloads_ring =
        plan->default_rings == PMU_RING_USER ? PMU_RING_USER : PMU_RING_KERNEL;

    for (size_t pass = 0; pass < plan->pass_count; pass++)
        plan->are_rough[pass] = true;
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_placement *place = &plan->placements[i];

        if (pmu_is_placed(place) && place->slot < PMU_MAX_COUNTERS &&
            plan->events[i].rings & workloads_ring && countable_is_timed(caps, &plan->events[i]))
            plan->are_rough[place->pass] = false;
    }
    for (struct pmu_placement *place = plan->placements; place < plan->placements + plan->count;
         place++)
        if (pmu_is_placed(place) && place->slot >= PMU_MAX_COUNTERS && plan->are_rough[place->pass])
            time_clock(plan, caps, place);
}

enum status plan_passes(struct plan *plan, const struct pmu_caps *caps)
{
    if (!begin_planning(plan, caps))
        return log_out_of_memory("the passes");
    plan->pass_count =
        pmu_plan(caps, plan->events, plan->count, plan->placements, plan->passes, plan->count);
    if (countable_head())
        find_rough_passes(plan, caps);
    return STATUS_OK;
}

enum status plan_a_pass_each(struct plan *plan, const struct pmu_caps *caps)
{
    if (!begin_planning(plan, caps))
        return log_out_of_memory("the passes");
    for (size_t i = 0; i < plan->count; i++)
        if (pmu_plan(caps, &plan->events[i], 1, &plan->placements[i],
                     &plan->passes[plan->pass_count], 1))
            plan->placements[i].pass = plan->pass_count++;
    return STATUS_OK;
}

bool plans_are_alike(const struct plan *first, const struct plan *second)
{
    bool are_alike = first->pass_count == second->pass_count;

    for (size_t i = 0; are_alike && i < first->pass_count; i++)
        are_alike = first->passes[i].slots == second->passes[i].slots;
    return are_alike;
}
