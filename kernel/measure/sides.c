#include "kernel/measure/sides.h"

#include "arch/tsc.h"
#include "kernel/measure/countable.h"
#include "kernel/measure/plan.h"
#include "pmu/registers.h"

static const char no_room[] = "there is no room for it beside the other events";

const char *side_lack(struct side_event *side, const struct pmu_event *event, struct pmu *pmu)
{
    if (side->kind == SIDE_TOPDOWN)
        return side->index < pmu_topdown_enable(pmu)
                   ? NULL
                   : "this machine has no such field of the top-down register, PERF_METRICS";
    if (side->kind == SIDE_ENERGY)
        return pmu_energy_open(pmu, side->index, &side->meter) ? NULL
                                                               : "this machine does not meter that";
    if (!pmu_l3_counters(pmu))
        return "this machine has no free counters of a Zen's L3";
    return countable_has_l3_event(event->select) ? NULL : NOT_MODELLED;
}

static const char *scope_of(const struct side_event *side)
{
    if (side->kind == SIDE_L3)
        return "of all the cores that share this L3";
    if (side->kind != SIDE_ENERGY)
        return NULL;
    return side->index == PMU_ENERGY_CORE       ? "of the whole core"
           : side->index == PMU_ENERGY_PLATFORM ? "of the whole machine"
                                                : "of the whole package";
}

static size_t new_pass(struct plan *plan)
{
    plan->passes[plan->pass_count] = (struct pmu_pass){.slots = PMU_SLOT_BIT(PMU_SLOT_TSC)};
    plan->are_rough[plan->pass_count] = false;
    return plan->pass_count++;
}

static unsigned rings_of_slots(const struct pmu_pass *pass)
{
    unsigned field =
        pass->fixed_control >> (PMU_TOPDOWN_SLOT - PMU_SLOT_FIXED) * PMU_FIXED_FIELD_BITS;

    return (field & PMU_FIXED_USR ? PMU_RING_USER : 0) |
           (field & PMU_FIXED_OS ? PMU_RING_KERNEL : 0);
}

/* One that counts the slots in these rings. */
static size_t topdown_pass(struct plan *plan, const struct pmu_caps *caps, unsigned rings)
{
    struct pmu_event slots;
    size_t pass = 0;
    unsigned slot;

    pmu_event_raw(caps, PMU_TOPDOWN_SLOTS_CODE, rings, &slots);
    while (pass < plan->pass_count && rings_of_slots(&plan->passes[pass]) != rings)
        pass++;
    if (pass < plan->pass_count)
        return pass;
    for (pass = 0; pass < plan->pass_count; pass++)
        if (pass_add_event(&plan->passes[pass], caps, &slots, &slot))
            break;
    if (pass == plan->pass_count)
        pass_add_event(&plan->passes[new_pass(plan)], caps, &slots, &slot);
    plan->are_rough[pass] = false;
    return pass;
}

/* One in which a model works out everything. */
static size_t timed_pass(struct plan *plan, const struct pmu_caps *caps)
{
    size_t pass = 0;

    while (pass < plan->pass_count && plan->are_rough[pass] && !plan_time_pass(plan, caps, pass))
        pass++;
    if (pass == plan->pass_count) {
        new_pass(plan);
        if (countable_head())
            plan_time_pass(plan, caps, pass);
    }
    return pass;
}

static const char *place(struct plan *plan, size_t index, struct pmu *pmu, bool is_lead,
                         uint32_t *free_l3_counters)
{
    struct side_event *side = &plan->sides[index];
    const char *lack = side_lack(side, &plan->events[index], pmu);

    if (lack)
        return lack;
    size_t pass = side->kind == SIDE_TOPDOWN
                      ? topdown_pass(plan, &pmu->caps, plan->events[index].rings)
                      : timed_pass(plan, &pmu->caps);
    uint32_t free_slots = PMU_COUNTER_SLOTS & ~pmu->caps.counters & ~plan->side_slots[pass];

    if (!is_lead && side->kind != SIDE_TOPDOWN)
        return "the first of the CPUs that run at once reads it";
    if (!free_slots || (side->kind == SIDE_L3 && !*free_l3_counters))
        return no_room;
    if (side->kind == SIDE_L3) {
        side->index = __builtin_ctz(*free_l3_counters);
        *free_l3_counters &= *free_l3_counters - 1;
    }
    plan->side_slots[pass] |= free_slots & -free_slots;
    plan->placements[index] = (struct pmu_placement){PMU_COUNTED, scope_of(side), pass,
                                                     .slot = pmu_first_slot(free_slots)};
    return NULL;
}

void sides_place(struct plan *plan, struct pmu *pmu, bool is_lead)
{
    uint32_t free_l3_counters = 0;

    for (size_t i = 0; i < plan->parsed_count && !free_l3_counters; i++)
        free_l3_counters = plan->sides[i].kind == SIDE_L3 ? pmu_l3_counters(pmu) : 0;
    for (size_t i = 0; i < plan->parsed_count; i++) {
        const char *lack =
            plan->sides[i].kind ? place(plan, i, pmu, is_lead, &free_l3_counters) : NULL;

        if (lack)
            plan->placements[i] = (struct pmu_placement){
                lack == no_room ? PMU_NOT_COUNTED : PMU_NOT_SUPPORTED, .note = lack};
    }
}

static bool is_in_pass(const struct plan *plan, size_t index, const struct pmu_pass *pass)
{
    return plan->sides[index].kind && pmu_is_placed(&plan->placements[index]) &&
           &plan->passes[plan->placements[index].pass] == pass;
}

static bool has_sides(const struct plan *plan, const struct pmu_pass *pass)
{
    return pass >= plan->passes && pass < plan->passes + plan->pass_count &&
           plan->side_slots[pass - plan->passes];
}

void sides_start(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu)
{
    for (size_t i = 0; has_sides(plan, pass) && i < plan->parsed_count; i++) {
        struct side_event *side = &plan->sides[i];

        if (!is_in_pass(plan, i, pass))
            continue;
        if (side->kind == SIDE_TOPDOWN)
            pmu_topdown_clear(pmu);
        else if (side->kind == SIDE_ENERGY)
            pmu_energy_read(pmu, &side->meter, &side->first_reading);
        else
            pmu_l3_start(pmu, side->index, plan->events[i].select);
    }
}

static bool read_energy(const struct side_event *side, struct pmu *pmu, struct pmu_counts *counts,
                        unsigned slot)
{
    uint32_t reading;
    bool was_read = pmu_energy_read(pmu, &side->meter, &reading);

    counts->value[slot] = pmu_energy_microjoules(&side->meter, side->first_reading, reading);
    if (tsc_to_ns(counts->value[PMU_SLOT_TSC]) / NS_PER_SECOND >
        pmu_energy_safe_seconds(&side->meter))
        counts->wrapped |= PMU_SLOT_BIT(slot);
    return was_read;
}

void sides_stop(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu,
                struct pmu_counts *counts)
{
    for (size_t i = 0; has_sides(plan, pass) && i < plan->parsed_count; i++) {
        const struct side_event *side = &plan->sides[i];
        unsigned slot = plan->placements[i].slot;

        if (!is_in_pass(plan, i, pass))
            continue;
        uint64_t *value = &counts->value[slot];
        bool was_read = side->kind == SIDE_TOPDOWN
                            ? pmu_topdown_read(pmu, side->index, counts, value)
                        : side->kind == SIDE_ENERGY ? read_energy(side, pmu, counts, slot)
                                                    : pmu_l3_stop(pmu, side->index, value);

        if (!was_read)
            counts->impossible |= PMU_SLOT_BIT(slot);
    }
}
