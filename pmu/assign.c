#include "internal/assign.h"

struct members {
    size_t count;
    uint16_t event[PMU_MAX_COUNTERS];
};

static bool is_wide(const struct pmu_event *event)
{
    return event->alone || event->paired;
}

bool pmu_is_pinned(const struct pmu_event *event)
{
    return event->group || event->extra_msr || is_wide(event);
}

void pmu_clear_pass(struct pmu_pass *pass)
{
    pass->slots = pass->reserved = pass->merged = pass->fixed_control = pass->extra_count = 0;
}

static uint16_t *link_of(struct pmu_seating *seating, size_t event, unsigned link)
{
    return &seating->placements[event].scratch[link];
}

static uint32_t allowed(const struct pmu_seating *seating, size_t event)
{
    return seating->events[event].slots & seating->usable;
}

static uint32_t taken(const struct pmu_pass *pass)
{
    return pass->slots | pass->reserved;
}

static void put(struct pmu_seating *seating, size_t event, size_t pass, unsigned slot)
{
    seating->passes[pass].slots |= PMU_SLOT_BIT(slot);
    seating->passes[pass].event[slot] = event;
    seating->placements[event].pass = pass;
    seating->placements[event].slot = slot;
}

/* The earliest pass in which a loose event has a free counter, or seating->open. */
static size_t first_pass_with_room(struct pmu_seating *seating, size_t event)
{
    size_t earliest = seating->open;

    PMU_FOR_EACH_SLOT (slot, allowed(seating, event)) {
        uint16_t *pass = &seating->first_free[slot];
        while (*pass < seating->open && taken(&seating->passes[*pass]) & PMU_SLOT_BIT(slot))
            ++*pass;
        if (*pass < earliest)
            earliest = *pass;
    }
    return earliest;
}

/* If `event` has a free counter, it moves there and the chain of events behind it moves up. */
static bool move_up(struct pmu_seating *seating, size_t event)
{
    size_t pass = pmu_is_pinned(&seating->events[event]) ? seating->placements[event].pass
                                                         : first_pass_with_room(seating, event);
    uint32_t room =
        pass < seating->open ? allowed(seating, event) & ~taken(&seating->passes[pass]) : 0;
    if (!room)
        return false;

    unsigned slot = pmu_preferred_slot(room);
    for (;;) {
        size_t old_pass = seating->placements[event].pass;
        unsigned old_slot = seating->placements[event].slot;
        size_t wanting = *link_of(seating, event, PMU_LINK_WANTING);
        put(seating, event, pass, slot);
        if (wanting == event)
            return true;
        event = wanting;
        pass = old_pass;
        slot = old_slot;
    }
}

/* Queues the events that sit on `slots` of a pass and have not been asked to move yet. */
static void ask_to_move(struct pmu_seating *seating, size_t wanting, const struct pmu_pass *pass,
                        uint32_t slots, size_t *tail)
{
    PMU_FOR_EACH_SLOT (slot, slots & pass->slots & ~pass->reserved) {
        size_t event = pass->event[slot];
        if (*link_of(seating, event, PMU_LINK_WANTING) != PMU_NO_EVENT)
            continue;
        *link_of(seating, event, PMU_LINK_WANTING) = wanting;
        *link_of(seating, event, PMU_LINK_QUEUE) = PMU_NO_EVENT;
        *link_of(seating, *tail, PMU_LINK_QUEUE) = event;
        *tail = event;
    }
}

/* A breadth-first search for an augmenting path. */
bool pmu_seat(struct pmu_seating *seating, size_t newcomer)
{
    uint32_t searched = 0; /* counters whose events have been queued in every pass */
    size_t tail = newcomer;
    size_t event = newcomer;

    *link_of(seating, newcomer, PMU_LINK_WANTING) = newcomer;
    *link_of(seating, newcomer, PMU_LINK_QUEUE) = PMU_NO_EVENT;
    while (event != PMU_NO_EVENT && !move_up(seating, event)) {
        uint32_t slots = allowed(seating, event) & ~searched;
        if (pmu_is_pinned(&seating->events[event])) {
            ask_to_move(seating, event, &seating->passes[seating->placements[event].pass], slots,
                        &tail);
        } else {
            for (size_t pass = 0; slots && pass < seating->open; pass++)
                ask_to_move(seating, event, &seating->passes[pass], slots, &tail);
            searched |= slots;
        }
        event = *link_of(seating, event, PMU_LINK_QUEUE);
    }
    for (size_t i = newcomer; i != PMU_NO_EVENT; i = *link_of(seating, i, PMU_LINK_QUEUE))
        *link_of(seating, i, PMU_LINK_WANTING) = PMU_NO_EVENT;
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

/* Serves the events that have a choice of register, or those that have none. */
static bool claim_filters(const struct pmu_seating *seating, struct pmu_pass *pass,
                          const struct members *members, bool with_twin)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct pmu_event *event = &seating->events[members->event[i]];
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

/* The counters that a wide event takes if it sits on `slot`; 0 if it cannot. */
static uint32_t footprint(const struct pmu_seating *seating, const struct pmu_event *event,
                          unsigned slot)
{
    uint32_t slots = PMU_SLOT_BIT(slot);

    if (event->paired) {
        slots |= slots << 1;
        if (slot % 2 || slots & ~(seating->usable & PMU_GENERAL_SLOTS))
            return 0;
    }
    return event->alone ? slots | PMU_GENERAL_SLOTS : slots;
}

/* Tries every position for the wide members from `next` on, and matches the rest around them. */
static bool seat_members(struct pmu_seating *seating, size_t index, const struct members *members,
                         size_t next)
{
    struct pmu_pass *pass = &seating->passes[index];

    while (next < members->count && !is_wide(&seating->events[members->event[next]]))
        next++;
    if (next == members->count) {
        for (size_t i = 0; i < members->count; i++)
            if (!is_wide(&seating->events[members->event[i]]) &&
                !pmu_seat(seating, members->event[i]))
                return false;
        return true;
    }

    size_t event = members->event[next];
    uint32_t slots = pass->slots;
    uint32_t reserved = pass->reserved;
    PMU_FOR_EACH_SLOT (slot, allowed(seating, event)) {
        uint32_t needed = footprint(seating, &seating->events[event], slot);
        if (!needed || needed & reserved)
            continue;
        pass->slots = slots;
        pass->reserved = reserved | needed;
        put(seating, event, index, slot);
        if (seat_members(seating, index, members, next + 1))
            return true;
    }
    return false;
}

static bool arrange(struct pmu_seating *seating, size_t index, const struct members *members)
{
    struct pmu_pass *pass = &seating->passes[index];

    pmu_clear_pass(pass);
    return claim_filters(seating, pass, members, false) &&
           claim_filters(seating, pass, members, true) && seat_members(seating, index, members, 0);
}

static void pinned_members(const struct pmu_seating *seating, const struct pmu_pass *pass,
                           struct pmu_unit except, struct members *members)
{
    members->count = 0;
    PMU_FOR_EACH_SLOT (slot, pass->slots) {
        size_t event = pass->event[slot];
        if (pmu_is_pinned(&seating->events[event]) && (event < except.first || event >= except.end))
            members->event[members->count++] = event;
    }
}

bool pmu_pin_unit(struct pmu_seating *seating, size_t index, struct pmu_unit unit)
{
    uint32_t room = seating->usable & ~taken(&seating->passes[index]);
    struct members members;

    pinned_members(seating, &seating->passes[index], unit, &members);
    size_t residents = members.count;
    for (size_t event = unit.first; event < unit.end; event++) {
        seating->placements[event].pass = index;
        if (seating->events[event].slots & PMU_CLOCK_SLOTS)
            continue;
        if (!room)
            return false;
        room &= room - 1;
        members.event[members.count++] = event;
    }
    if (arrange(seating, index, &members))
        return true;
    members.count = residents;
    arrange(seating, index, &members);
    return false;
}

void pmu_unpin_unit(struct pmu_seating *seating, size_t index, struct pmu_unit unit)
{
    struct members members;

    pinned_members(seating, &seating->passes[index], unit, &members);
    arrange(seating, index, &members);
}
