#include "internal/assign.h"

struct members {
    size_t count;
    uint16_t event[PMU_MAX_COUNTERS];
};

static bool blocks_other_counters(const struct pmu_event *event)
{
    return event->alone || event->paired;
}

bool pmu_is_pinned(const struct pmu_event *event)
{
    return event->group || event->extra_msr || blocks_other_counters(event);
}

void pmu_clear_pass(struct pmu_pass *pass)
{
    pass->slots = pass->reserved = pass->merged = pass->fixed_control = pass->extra_count = 0;
}

static uint16_t *link_of(struct pmu_planner *planner, size_t event, unsigned link)
{
    return &planner->placements[event].scratch[link];
}

static uint32_t allowed(const struct pmu_planner *planner, size_t event)
{
    return planner->events[event].slots & planner->usable;
}

static uint32_t taken(const struct pmu_pass *pass)
{
    return pass->slots | pass->reserved;
}

static void place_event(struct pmu_planner *planner, size_t event, size_t pass, unsigned slot)
{
    planner->passes[pass].slots |= PMU_SLOT_BIT(slot);
    planner->passes[pass].event[slot] = event;
    planner->placements[event].pass = pass;
    planner->placements[event].slot = slot;
}

/* The earliest pass in which a flexible event has a free counter, or planner->open. */
static size_t first_pass_with_room(struct pmu_planner *planner, size_t event)
{
    size_t earliest = planner->open;

    PMU_FOR_EACH_SLOT (slot, allowed(planner, event)) {
        uint16_t *pass = &planner->first_free[slot];
        while (*pass < planner->open && taken(&planner->passes[*pass]) & PMU_SLOT_BIT(slot))
            ++*pass;
        if (*pass < earliest)
            earliest = *pass;
    }
    return earliest;
}

/* If `event` has a free counter, it moves there, and each parent takes the counter of its child. */
static bool augment(struct pmu_planner *planner, size_t event)
{
    size_t pass = pmu_is_pinned(&planner->events[event]) ? planner->placements[event].pass
                                                         : first_pass_with_room(planner, event);
    uint32_t room =
        pass < planner->open ? allowed(planner, event) & ~taken(&planner->passes[pass]) : 0;
    if (!room)
        return false;

    unsigned slot = pmu_preferred_slot(room);
    for (;;) {
        size_t old_pass = planner->placements[event].pass;
        unsigned old_slot = planner->placements[event].slot;
        size_t parent = *link_of(planner, event, PMU_LINK_PARENT);
        place_event(planner, event, pass, slot);
        if (parent == event)
            return true;
        event = parent;
        pass = old_pass;
        slot = old_slot;
    }
}

/* Queues the events that hold `slots` of a pass, unless the search has reached them before. */
static void enqueue_occupants(struct pmu_planner *planner, size_t parent,
                              const struct pmu_pass *pass, uint32_t slots, size_t *tail)
{
    PMU_FOR_EACH_SLOT (slot, slots & pass->slots & ~pass->reserved) {
        size_t event = pass->event[slot];
        if (*link_of(planner, event, PMU_LINK_PARENT) != PMU_NO_EVENT)
            continue;
        *link_of(planner, event, PMU_LINK_PARENT) = parent;
        *link_of(planner, event, PMU_LINK_QUEUE) = PMU_NO_EVENT;
        *link_of(planner, *tail, PMU_LINK_QUEUE) = event;
        *tail = event;
    }
}

/* A breadth-first search for an augmenting path. */
bool pmu_assign_counter(struct pmu_planner *planner, size_t root)
{
    uint32_t searched = 0; /* counters whose events have been queued in every pass */
    size_t tail = root;
    size_t event = root;

    *link_of(planner, root, PMU_LINK_PARENT) = root;
    *link_of(planner, root, PMU_LINK_QUEUE) = PMU_NO_EVENT;
    while (event != PMU_NO_EVENT && !augment(planner, event)) {
        uint32_t slots = allowed(planner, event) & ~searched;
        if (pmu_is_pinned(&planner->events[event])) {
            enqueue_occupants(planner, event, &planner->passes[planner->placements[event].pass],
                              slots, &tail);
        } else {
            for (size_t pass = 0; slots && pass < planner->open; pass++)
                enqueue_occupants(planner, event, &planner->passes[pass], slots, &tail);
            searched |= slots;
        }
        event = *link_of(planner, event, PMU_LINK_QUEUE);
    }
    for (size_t i = root; i != PMU_NO_EVENT; i = *link_of(planner, i, PMU_LINK_QUEUE))
        *link_of(planner, i, PMU_LINK_PARENT) = PMU_NO_EVENT;
    return event != PMU_NO_EVENT;
}

bool pmu_has_filter(const struct pmu_pass *pass, uint32_t msr, uint64_t value)
{
    for (unsigned i = 0; i < pass->extra_count; i++)
        if (pass->extra[i].msr == msr && pass->extra[i].value == value)
            return true;
    return false;
}

static bool claim_filter(struct pmu_pass *pass, uint32_t msr, uint64_t value)
{
    for (unsigned i = 0; i < pass->extra_count; i++)
        if (pass->extra[i].msr == msr)
            return false;
    if (!msr || pass->extra_count == PMU_MAX_EXTRA_MSRS)
        return false;
    pass->extra[pass->extra_count].msr = msr;
    pass->extra[pass->extra_count++].value = value;
    return true;
}

/* Gives filter registers to the events that have a choice of two, or to those that have none. */
static bool claim_filters(const struct pmu_planner *planner, struct pmu_pass *pass,
                          const struct members *members, bool with_twin)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct pmu_event *event = &planner->events[members->event[i]];
        uint64_t value = event->extra_value;
        if (event->extra_msr && (event->twin_msr != 0) == with_twin &&
            !pmu_has_filter(pass, event->extra_msr, value) &&
            !pmu_has_filter(pass, event->twin_msr, value) &&
            !claim_filter(pass, event->extra_msr, value) &&
            !claim_filter(pass, event->twin_msr, value))
            return false;
    }
    return true;
}

/* The counters that a paired or `alone` event takes if it is on `slot`; 0 if it cannot be. */
static uint32_t counters_needed(const struct pmu_planner *planner, const struct pmu_event *event,
                                unsigned slot)
{
    uint32_t slots = PMU_SLOT_BIT(slot);

    if (event->paired) {
        slots |= slots << 1;
        if (slot % 2 || slots & ~(planner->usable & PMU_GENERAL_SLOTS))
            return 0;
    }
    return event->alone ? slots | PMU_GENERAL_SLOTS : slots;
}

/* Tries every counter for the paired and `alone` members from `next` on, then matches the rest. */
static bool assign_members(struct pmu_planner *planner, size_t index, const struct members *members,
                           size_t next)
{
    struct pmu_pass *pass = &planner->passes[index];

    while (next < members->count && !blocks_other_counters(&planner->events[members->event[next]]))
        next++;
    if (next == members->count) {
        for (size_t i = 0; i < members->count; i++)
            if (!blocks_other_counters(&planner->events[members->event[i]]) &&
                !pmu_assign_counter(planner, members->event[i]))
                return false;
        return true;
    }

    size_t event = members->event[next];
    uint32_t slots = pass->slots;
    uint32_t reserved = pass->reserved;
    PMU_FOR_EACH_SLOT (slot, allowed(planner, event)) {
        uint32_t needed = counters_needed(planner, &planner->events[event], slot);
        if (!needed || needed & reserved)
            continue;
        pass->slots = slots;
        pass->reserved = reserved | needed;
        place_event(planner, event, index, slot);
        if (assign_members(planner, index, members, next + 1))
            return true;
    }
    return false;
}

static bool assign_pass(struct pmu_planner *planner, size_t index, const struct members *members)
{
    struct pmu_pass *pass = &planner->passes[index];

    pmu_clear_pass(pass);
    return claim_filters(planner, pass, members, false) &&
           claim_filters(planner, pass, members, true) &&
           assign_members(planner, index, members, 0);
}

static void pinned_members(const struct pmu_planner *planner, const struct pmu_pass *pass,
                           struct pmu_unit except, struct members *members)
{
    members->count = 0;
    PMU_FOR_EACH_SLOT (slot, pass->slots) {
        size_t event = pass->event[slot];
        if (pmu_is_pinned(&planner->events[event]) && (event < except.first || event >= except.end))
            members->event[members->count++] = event;
    }
}

bool pmu_pin_unit(struct pmu_planner *planner, size_t index, struct pmu_unit unit)
{
    uint32_t room = planner->usable & ~taken(&planner->passes[index]);
    struct members members;

    pinned_members(planner, &planner->passes[index], unit, &members);
    size_t old_count = members.count;
    for (size_t event = unit.first; event < unit.end; event++) {
        planner->placements[event].pass = index;
        if (planner->events[event].slots & PMU_CLOCK_SLOTS)
            continue;
        if (!room)
            return false;
        room &= room - 1;
        members.event[members.count++] = event;
    }
    if (assign_pass(planner, index, &members))
        return true;
    members.count = old_count;
    assign_pass(planner, index, &members);
    return false;
}

void pmu_unpin_unit(struct pmu_planner *planner, size_t index, struct pmu_unit unit)
{
    struct members members;

    pinned_members(planner, &planner->passes[index], unit, &members);
    assign_pass(planner, index, &members);
}
