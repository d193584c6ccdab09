/* Random events on random counters: every plan is checked, and compared with a brute force. */
#include "tests/unit/pmu/mock.h"

#include <string.h>

enum {
    MOST_EVENTS = 8,
    CASES = 6000,
    RSP0 = 0x1a6,
    RSP1 = 0x1a7,
    TWIN_BIT = 0x8000
};

struct problem {
    struct pmu_caps caps;
    size_t count;
    struct pmu_event events[PMU_MAX_EVENTS];
    struct pmu_placement placements[PMU_MAX_EVENTS];
    struct pmu_pass passes[PMU_MAX_EVENTS];
};

static struct problem problem;

static unsigned below(unsigned limit)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 33) % limit;
}

/* Pairs exist only on Zen, where no other event is constrained; `zen` makes such a CPU. */
static void invent(size_t count, bool zen, unsigned special_percent)
{
    uint32_t general = (1u << (2 + below(5))) - 1;
    uint32_t fixed = zen ? 0 : below(8) << PMU_SLOT_FIXED;

    problem.caps.usable = (general & ~(below(4) ? 0 : 1u << below(4))) | fixed | PMU_CLOCK_SLOTS;
    problem.count = count;
    for (size_t i = 0; i < count; i++) {
        struct pmu_event *event = &problem.events[i];
        *event = (struct pmu_event){.select = i + 1, .rings = PMU_RING_ALL, .slots = general};
        if (!zen && below(3))
            event->slots = (below(64) & general) | (below(3) ? 0 : PMU_FIXED_BIT(below(3)));
        if (!below(20))
            event->slots = PMU_SLOT_BIT(PMU_SLOT_TSC);
        if (i && below(100) < special_percent) {
            event[-1].group = event[-1].group ? event[-1].group : i;
            event->group = event[-1].group;
        }
        if (event->slots & ~PMU_GENERAL_SLOTS || below(100) >= special_percent)
            continue;
        if (!below(4)) {
            event->alone = true;
        } else if (zen) {
            event->paired = true;
        } else {
            event->extra_msr = RSP0;
            event->extra_value = below(4);
            event->twin_msr = below(3) ? RSP1 : 0;
            event->twin_select = event->select | TWIN_BIT;
        }
    }
}

/* The counters that an event keeps from others if it is on `slot`; 0 if it may not be there. */
static uint32_t claim(const struct pmu_event *event, unsigned slot)
{
    uint32_t slots = (event->paired ? 3u : 1u) << slot;

    if (!(event->slots >> slot & 1) || slots & ~problem.caps.usable || (event->paired && slot % 2))
        return 0;
    return event->alone ? PMU_GENERAL_SLOTS : slots;
}

/* Whether the events in `set` can share a pass. A filter register holds -1 while it is free. */
static bool fits(unsigned set, uint32_t taken, int64_t rsp0, int64_t rsp1)
{
    if (!set)
        return true;
    const struct pmu_event *event = &problem.events[__builtin_ctz(set)];
    int64_t value = event->extra_value;
    unsigned rest = set & (set - 1);

    if (event->slots & PMU_CLOCK_SLOTS)
        return fits(rest, taken, rsp0, rsp1);
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++) {
        uint32_t slots = claim(event, slot);
        if (!slots || slots & taken)
            continue;
        if (!event->extra_msr && fits(rest, taken | slots, rsp0, rsp1))
            return true;
        if (event->extra_msr && (rsp0 < 0 || rsp0 == value) &&
            fits(rest, taken | slots, value, rsp1))
            return true;
        if (event->twin_msr && (rsp1 < 0 || rsp1 == value) &&
            fits(rest, taken | slots, rsp0, value))
            return true;
    }
    return false;
}

static unsigned group_of(size_t event)
{
    unsigned set = 1u << event;
    for (size_t i = 0; i < problem.count; i++)
        if (problem.events[i].group && problem.events[i].group == problem.events[event].group)
            set |= 1u << i;
    return set;
}

/* The fewest passes for `all`, over every partition into sets that keep groups whole. */
static unsigned brute_force(unsigned all)
{
    bool feasible[1 << MOST_EVENTS];
    unsigned fewest[1 << MOST_EVENTS] = {0};

    for (unsigned set = 1; set <= all; set++) {
        feasible[set] = !(set & ~all) && fits(set, 0, -1, -1);
        for (size_t i = 0; i < problem.count; i++)
            if (set >> i & 1 && group_of(i) & ~set)
                feasible[set] = false;
        fewest[set] = MOST_EVENTS + 1;
        for (unsigned part = set; part; part = (part - 1) & set)
            if (feasible[part] && fewest[set ^ part] + 1 < fewest[set])
                fewest[set] = fewest[set ^ part] + 1;
    }
    return fewest[all];
}

static void check_registers(const struct pmu_event *event, const struct pmu_pass *pass,
                            unsigned slot)
{
    if (slot >= PMU_SLOT_FIXED) {
        assert_int_equal(pass->fixed_control >> 4 * (slot - PMU_SLOT_FIXED) & 0xf, 3);
        return;
    }
    bool twin = pass->select[slot] & TWIN_BIT;
    unsigned holders = 0;
    assert_int_equal(pass->select[slot], (twin ? event->twin_select : event->select) | 0x430000);
    if (event->paired)
        assert_true(pass->merged >> slot & 2 && pass->select[slot + 1] == 0xf004000ff);
    for (unsigned i = 0; i < pass->extra_count && event->extra_msr; i++) {
        if (pass->extra[i].msr == (twin ? event->twin_msr : event->extra_msr)) {
            assert_int_equal(pass->extra[i].value, event->extra_value);
            holders++;
        }
    }
    assert_int_equal(holders, event->extra_msr != 0);
}

static size_t plan_and_check(size_t capacity)
{
    static uint32_t taken[PMU_MAX_EVENTS], used[PMU_MAX_EVENTS];
    size_t passes = pmu_plan(&problem.caps, problem.events, problem.count, problem.placements,
                             problem.passes, capacity);

    assert_true(passes <= capacity);
    memset(taken, 0, passes * sizeof *taken);
    memset(used, 0, passes * sizeof *used);
    for (size_t i = 0; i < problem.count; i++) {
        const struct pmu_event *event = &problem.events[i];
        const struct pmu_placement *place = &problem.placements[i];
        bool placed = pmu_is_placed(place);
        if (i && event->group && event->group == event[-1].group)
            assert_true(placed == pmu_is_placed(place - 1) &&
                        (!placed || place->pass == place[-1].pass));
        if (!placed) {
            assert_non_null(place->note);
            continue;
        }
        assert_true(place->pass < passes && claim(event, place->slot));
        used[place->pass] |= PMU_SLOT_BIT(place->slot);
        if (place->slot >= PMU_MAX_COUNTERS)
            continue;
        assert_false(taken[place->pass] & claim(event, place->slot));
        taken[place->pass] |= claim(event, place->slot);
        assert_int_equal(problem.passes[place->pass].event[place->slot], i);
        check_registers(event, &problem.passes[place->pass], place->slot);
    }
    for (size_t pass = 0; pass < passes; pass++)
        assert_true(used[pass] && problem.passes[pass].slots == used[pass]);
    return passes;
}

static unsigned placed_events(void)
{
    unsigned set = 0;
    for (size_t i = 0; i < problem.count; i++)
        set |= (unsigned)pmu_is_placed(&problem.placements[i]) << i;
    return set;
}

static void small_plans_have_the_fewest_passes(void **state)
{
    for (unsigned i = 0; i < CASES; i++) {
        unsigned countable = 0;
        invent(1 + below(MOST_EVENTS), i % 4 == 0, i % 3 * 25);
        for (size_t event = 0; event < problem.count; event++)
            countable |= (unsigned)fits(group_of(event), 0, -1, -1) << event;
        unsigned fewest = brute_force(countable);

        assert_int_equal(plan_and_check(problem.count), fewest);
        assert_int_equal(placed_events(), countable);
        plan_and_check(fewest);
        assert_int_equal(placed_events(), countable);
        plan_and_check(below(fewest + 1));
    }
}

static void large_plans_break_no_constraint(void **state)
{
    for (unsigned i = 0; i < 60; i++) {
        invent(i < 3 ? PMU_MAX_EVENTS : 10 + below(300), i % 4 == 0, i % 3 * 15);
        plan_and_check(problem.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_plans_have_the_fewest_passes),
        cmocka_unit_test(large_plans_break_no_constraint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
