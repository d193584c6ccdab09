/* Finds each side event a pass and a slot. */
#include "kernel/measure/sides.h"

#include "arch/memory.h"
#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/machine/cpu_set.h"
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

static enum smp_scope scope_of(const struct side_event *side)
{
    if (side->kind == SIDE_L3)
        return SMP_ZEN_L3;
    return side->index == PMU_ENERGY_CORE       ? SMP_CORE
           : side->index == PMU_ENERGY_PLATFORM ? SMP_MACHINE
                                                : SMP_PACKAGE;
}

static bool is_read_elsewhere(const struct side_event *side, const struct cpu_set *team)
{
    for (unsigned cpu = 0; team && side->kind != SIDE_TOPDOWN && cpu < cpu_current()->index; cpu++)
        if (cpu_set_has(team, cpu) && smp_shares(cpu, scope_of(side)))
            return true;
    return false;
}

/* A clock fits any pass, so one holds the place of each that is in a group. */
enum status sides_plan_passes(struct plan *plan, const struct pmu_caps *caps)
{
    struct pmu_event *parsed = SCRATCH_ARRAY(struct pmu_event, plan->parsed_count);

    if (!parsed)
        return log_out_of_memory("the passes");
    for (size_t i = 0; i < plan->parsed_count; i++) {
        parsed[i] = plan->events[i];
        if (plan->sides[i].kind && parsed[i].group) {
            pmu_event_tsc(&plan->events[i]);
            plan->events[i].group = parsed[i].group;
        }
    }
    enum status status = plan_passes(plan, caps);

    for (size_t i = 0; i < plan->parsed_count; i++)
        if (plan->sides[i].kind)
            plan->events[i] = parsed[i];
    return status;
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

static bool add_slots(struct plan *plan, size_t pass, const struct pmu_caps *caps, unsigned rings)
{
    struct pmu_event slots;
    unsigned slot;

    pmu_event_raw(caps, PMU_TOPDOWN_SLOTS_CODE, rings, &slots);
    if (rings_of_slots(&plan->passes[pass]) != rings &&
        !pass_add_event(&plan->passes[pass], caps, &slots, &slot))
        return false;
    plan->are_rough[pass] = false;
    return true;
}

/* One that counts the slots in these rings, or else has their counter free. */
static size_t topdown_pass(struct plan *plan, const struct pmu_caps *caps, unsigned rings)
{
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        if (rings_of_slots(&plan->passes[pass]) == rings)
            return pass;
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        if (add_slots(plan, pass, caps, rings))
            return pass;
    return new_pass(plan);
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

static const char *place(struct plan *plan, size_t index, struct pmu *pmu,
                         const struct cpu_set *team, uint32_t *free_l3_counters)
{
    static const char *const scope_notes[] = {
        [SMP_CORE] = "of the whole core",
        [SMP_ZEN_L3] = "of all the cores that share this L3",
        [SMP_PACKAGE] = "of the whole package",
        [SMP_MACHINE] = "of the whole machine",
    };
    struct side_event *side = &plan->sides[index];
    const struct pmu_event *event = &plan->events[index];
    struct pmu_placement *placement = &plan->placements[index];
    const char *lack = side_lack(side, event, pmu);
    bool is_topdown = side->kind == SIDE_TOPDOWN;

    if (lack || is_read_elsewhere(side, team))
        return lack ?: side_is_read_elsewhere;
    if (event->group && !pmu_is_placed(placement))
        return NULL;
    size_t pass = event->group ? placement->pass
                  : is_topdown ? topdown_pass(plan, &pmu->caps, event->rings)
                               : timed_pass(plan, &pmu->caps);
    uint32_t free_slots = PMU_COUNTER_SLOTS & ~pmu->caps.counters & ~plan->side_slots[pass];

    if (!free_slots || (side->kind == SIDE_L3 && !*free_l3_counters) ||
        (is_topdown && !add_slots(plan, pass, &pmu->caps, event->rings)))
        return no_room;
    *placement =
        (struct pmu_placement){PMU_COUNTED, is_topdown ? NULL : scope_notes[scope_of(side)], pass,
                               .slot = pmu_first_slot(free_slots)};
    plan->side_slots[pass] |= free_slots & -free_slots;
    if (side->kind == SIDE_L3) {
        side->index = __builtin_ctz(*free_l3_counters);
        *free_l3_counters &= *free_l3_counters - 1;
    }
    return NULL;
}

static void refuse_group(struct plan *plan, unsigned group)
{
    for (size_t i = 0; group && i < plan->parsed_count; i++)
        if (plan->events[i].group == group && pmu_is_placed(&plan->placements[i]))
            plan->placements[i] = (struct pmu_placement){
                PMU_NOT_COUNTED, .note = "an event of its group cannot be counted here"};
}

void sides_place(struct plan *plan, struct pmu *pmu, const struct cpu_set *team)
{
    uint32_t free_l3_counters = 0;

    for (size_t i = 0; i < plan->parsed_count && !free_l3_counters; i++)
        free_l3_counters = plan->sides[i].kind == SIDE_L3 ? pmu_l3_counters(pmu) : 0;
    for (size_t i = 0; i < plan->parsed_count; i++) {
        const char *lack =
            plan->sides[i].kind ? place(plan, i, pmu, team, &free_l3_counters) : NULL;

        if (lack)
            plan->placements[i] = (struct pmu_placement){
                lack == no_room ? PMU_NOT_COUNTED : PMU_NOT_SUPPORTED, .note = lack};
        if (lack && lack != side_is_read_elsewhere)
            refuse_group(plan, plan->events[i].group);
    }
}
