/*
 * Pinned units go into passes first, and flexible events are then matched around them (assign.c).
 * The matching is exact, so only the choice of a pass for each pinned unit has to be searched.
 */
#include "plan.h"
#include "internal/access.h"
#include "internal/assign.h"
#include "internal/support.h"

enum {
    FIRST_FIT_REACH = 8,  /* how far back first-fit looks for room; it keeps the time linear */
    SEARCH_UNITS = 32,    /* the most pinned units that the exact search takes on */
    SEARCH_STEPS = 20000, /* the placements that it may try for one number of passes */
    BOUND_MASKS = 16,
    FLEXIBLE_RANK = PMU_MAX_COUNTERS + 1,
    RANKS = FLEXIBLE_RANK + PMU_SLOTS + 1,
};

static struct pmu_unit unit_at(const struct pmu_planner *planner, size_t first)
{
    const struct pmu_event *events = planner->events;
    size_t end = first + 1;

    while (end < planner->count && events[first].group && events[end].group == events[first].group)
        end++;
    return (struct pmu_unit){first, end};
}

static size_t next_unit(const struct pmu_planner *planner, size_t first)
{
    return planner->placements[first].scratch[PMU_LINK_ORDER];
}

static bool is_pinned(const struct pmu_planner *planner, size_t first)
{
    return pmu_is_pinned(&planner->events[first]);
}

static void refuse(struct pmu_planner *planner, struct pmu_unit unit, const char *reason)
{
    for (size_t i = unit.first; i < unit.end; i++) {
        struct pmu_placement *placement = &planner->placements[i];
        if (pmu_is_placed(placement)) {
            placement->status = PMU_NOT_COUNTED;
            placement->note = reason;
        }
    }
}

static bool open_pass(struct pmu_planner *planner)
{
    if (planner->open == planner->capacity)
        return false;
    pmu_clear_pass(&planner->passes[planner->open++]);
    return true;
}

/* Leaves that many empty passes open, or as many as there is room for. */
static void reset_passes(struct pmu_planner *planner, size_t passes)
{
    planner->open = 0;
    pmu_zero(planner->first_free, sizeof planner->first_free);
    while (planner->open < passes && open_pass(planner))
        continue;
}

/* Why a unit could not be counted even in a pass of its own; NULL if it could. */
static const char *why_uncountable(struct pmu_planner *planner, struct pmu_unit unit,
                                   uint32_t usable)
{
    const struct pmu_event *events = planner->events;
    bool group = unit.end - unit.first > 1;

    for (size_t i = unit.first; i < unit.end; i++)
        if (events[i].status == PMU_NOT_SUPPORTED || !(events[i].slots & usable))
            return group ? "an event of its group cannot be counted here"
                         : "none of the counters that can count it is usable";
    if (!planner->capacity)
        return "there is no room for a pass";
    if (!is_pinned(planner, unit.first))
        return NULL;
    reset_passes(planner, 1);
    if (pmu_pin_unit(planner, 0, unit))
        return NULL;
    return group ? "its group does not fit on this CPU's counters at once: split it"
                 : "it needs a pair of counters, and no pair is usable";
}

/* Pinned units come first, largest first; then flexible events, those with least choice first. */
static unsigned rank(const struct pmu_planner *planner, struct pmu_unit unit)
{
    const struct pmu_event *events = planner->events;
    size_t size = 0;

    if (!is_pinned(planner, unit.first))
        return FLEXIBLE_RANK + pmu_slot_count(events[unit.first].slots & planner->usable);
    for (size_t i = unit.first; i < unit.end; i++)
        size += events[i].alone ? PMU_MAX_GENERAL : 1 + events[i].paired;
    return size < PMU_MAX_COUNTERS ? PMU_MAX_COUNTERS - size : 0;
}

/* Refuses what can never be counted, and links the rest in order of rank. */
static void order_units(struct pmu_planner *planner, uint32_t usable)
{
    uint16_t head[RANKS], *last_link[RANKS];

    for (unsigned place = 0; place < RANKS; place++)
        last_link[place] = &head[place];
    for (size_t next = 0; next < planner->count;) {
        struct pmu_unit unit = unit_at(planner, next);
        next = unit.end;
        const char *reason = why_uncountable(planner, unit, usable);
        if (reason) {
            refuse(planner, unit, reason);
            continue;
        }
        unsigned place = rank(planner, unit);
        *last_link[place] = unit.first;
        last_link[place] = &planner->placements[unit.first].scratch[PMU_LINK_ORDER];
        planner->pinned_units += place < FLEXIBLE_RANK;
    }
    planner->first_unit = PMU_NO_EVENT;
    for (unsigned place = RANKS; place-- > 0;) {
        *last_link[place] = planner->first_unit;
        planner->first_unit = head[place];
    }
}

/* Hall's condition: n events that can use only k counters need at least n / k passes. */
static size_t lower_bound(const struct pmu_planner *planner)
{
    uint32_t masks[BOUND_MASKS + 1];
    size_t kinds = 1;
    size_t bound = planner->first_unit != PMU_NO_EVENT;

    masks[0] = planner->usable;
    for (size_t kind = 0; kind < kinds; kind++) {
        size_t demand = 0;
        for (size_t i = 0; i < planner->count; i++) {
            uint32_t mask = planner->events[i].slots & planner->usable;
            if (!mask || mask & ~masks[kind] || !pmu_is_placed(&planner->placements[i]))
                continue;
            demand++;
            size_t known = 0;
            while (kind == 0 && known < kinds && masks[known] != mask)
                known++;
            if (known == kinds && kinds < PMU_LENGTH(masks))
                masks[kinds++] = mask;
        }
        size_t supply = pmu_slot_count(masks[kind]);
        if (supply && demand > bound * supply)
            bound = (demand + supply - 1) / supply;
    }
    return bound;
}

static bool assign_flexible(struct pmu_planner *planner, size_t event)
{
    if (!(planner->events[event].slots & PMU_CLOCK_SLOTS))
        return pmu_assign_counter(planner, event);
    planner->placements[event].pass = 0;
    return true;
}

static bool pin_first_fit(struct pmu_planner *planner, struct pmu_unit unit, size_t *from)
{
    size_t pass = *from;

    while (!pmu_pin_unit(planner, pass, unit))
        if (++pass == planner->open && !open_pass(planner))
            return false;
    if (pass > *from + FIRST_FIT_REACH)
        *from = pass - FIRST_FIT_REACH;
    return true;
}

/* Opens passes as they are needed. Returns whether there was room for every unit. */
static bool pack_first_fit(struct pmu_planner *planner, size_t bound)
{
    bool complete = true;
    unsigned last_rank = RANKS;
    size_t from = 0;

    reset_passes(planner, bound);
    for (size_t first = planner->first_unit; first != PMU_NO_EVENT;
         first = next_unit(planner, first)) {
        struct pmu_unit unit = unit_at(planner, first);
        if (rank(planner, unit) != last_rank)
            from = 0;
        last_rank = rank(planner, unit);
        if (is_pinned(planner, first) ? pin_first_fit(planner, unit, &from)
                                      : assign_flexible(planner, first) ||
                                            (open_pass(planner) && assign_flexible(planner, first)))
            continue;
        planner->placements[first].pass = PMU_NO_EVENT;
        complete = false;
    }
    return complete;
}

static bool take_step(struct pmu_planner *planner)
{
    if (!planner->steps_left)
        return false;
    planner->steps_left--;
    return true;
}

/* Assigns the flexible events from `first` on, or none of them. */
static bool assign_all_flexible(struct pmu_planner *planner, size_t first)
{
    pmu_zero(planner->first_free, sizeof planner->first_free);
    while (first != PMU_NO_EVENT && take_step(planner) && assign_flexible(planner, first))
        first = next_unit(planner, first);
    for (size_t pass = 0; first != PMU_NO_EVENT && pass < planner->open; pass++)
        pmu_unpin_unit(planner, pass, (struct pmu_unit){first, first});
    return first == PMU_NO_EVENT;
}

/* Tries each pass for each pinned unit. Passes from `filled` on are empty, and so all alike. */
static bool search_from(struct pmu_planner *planner, size_t first, size_t filled)
{
    if (first == PMU_NO_EVENT || !is_pinned(planner, first))
        return assign_all_flexible(planner, first);

    struct pmu_unit unit = unit_at(planner, first);
    for (size_t pass = 0; pass <= filled && pass < planner->open; pass++) {
        if (!take_step(planner) || !pmu_pin_unit(planner, pass, unit))
            continue;
        if (search_from(planner, next_unit(planner, first), filled + (pass == filled)))
            return true;
        pmu_unpin_unit(planner, pass, unit);
    }
    return false;
}

static bool search(struct pmu_planner *planner, size_t passes)
{
    reset_passes(planner, passes);
    planner->steps_left = SEARCH_STEPS;
    return search_from(planner, planner->first_unit, 0);
}

static void pack(struct pmu_planner *planner)
{
    size_t bound = lower_bound(planner);
    bool complete = pack_first_fit(planner, bound);
    size_t to_beat = planner->open + !complete;
    size_t best = to_beat;

    if (!planner->pinned_units || planner->pinned_units > SEARCH_UNITS || best <= bound)
        return;
    while (best > bound && search(planner, best - 1))
        best--;
    if (best < to_beat)
        search(planner, best);
    else
        pack_first_fit(planner, bound);
}

/* Writes the register values for an event that has its counter. */
static void encode(struct pmu_planner *planner, size_t index)
{
    const struct pmu_event *event = &planner->events[index];
    struct pmu_placement *placement = &planner->placements[index];
    struct pmu_pass *pass = &planner->passes[placement->pass];

    if (event->slots & PMU_CLOCK_SLOTS) {
        placement->slot = pmu_first_slot(event->slots & PMU_CLOCK_SLOTS);
        pass->slots |= PMU_SLOT_BIT(placement->slot);
        return;
    }
    bool twin = event->extra_msr && !pmu_has_filter(pass, event->extra_msr, event->extra_value);
    pmu_enable_event(pass, placement->slot, twin ? event->twin_select : event->select,
                     event->rings);
    if (event->paired) {
        pass->merged |= PMU_SLOT_BIT(placement->slot + 1);
        pass->select[placement->slot + 1] = PMU_AMD_MERGE_SELECT;
    }
}

size_t pmu_plan(const struct pmu_caps *caps, const struct pmu_event *events, size_t count,
                struct pmu_placement *placements, struct pmu_pass *passes, size_t capacity)
{
    struct pmu_planner planner;

    pmu_zero(&planner, sizeof planner);
    planner.events = events;
    planner.placements = placements;
    planner.passes = passes;
    planner.usable = caps->usable & PMU_COUNTER_SLOTS;
    planner.count = count < PMU_MAX_EVENTS ? count : PMU_MAX_EVENTS;
    planner.capacity = capacity;
    for (size_t i = 0; i < count; i++) {
        placements[i].status = events[i].status;
        placements[i].note = events[i].note;
        placements[i].pass = placements[i].slot = 0;
        placements[i].scratch[PMU_LINK_PARENT] = PMU_NO_EVENT;
    }
    refuse(&planner, (struct pmu_unit){planner.count, count}, "a plan holds at most 4096 events");

    order_units(&planner, caps->usable);
    pack(&planner);
    for (size_t first = planner.first_unit; first != PMU_NO_EVENT;
         first = next_unit(&planner, first)) {
        struct pmu_unit unit = unit_at(&planner, first);
        if (placements[first].pass == PMU_NO_EVENT)
            refuse(&planner, unit, "it does not fit beside the other events");
        for (size_t i = first; i < unit.end && pmu_is_placed(&placements[i]); i++)
            encode(&planner, i);
    }
    while (planner.open && !passes[planner.open - 1].slots)
        planner.open--;
    return planner.open;
}
