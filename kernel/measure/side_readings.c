/* Reads the side events of a pass around a run. */
#include "kernel/measure/sides.h"

#include "arch/tsc.h"
#include "kernel/measure/plan.h"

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

#define FOR_EACH_SIDE(index, plan, pass)                                                           \
    for (size_t index = 0; has_sides(plan, pass) && (index) < (plan)->parsed_count; (index)++)     \
        if (is_in_pass(plan, index, pass))

static bool begin_span(struct side_event *side, struct pmu *pmu, uint64_t select)
{
    return side->kind == SIDE_L3 ? pmu_l3_start(pmu, side->index, select)
                                 : pmu_energy_read(pmu, &side->meter, &side->first_reading);
}

static bool end_span(struct side_event *side, struct pmu *pmu)
{
    uint64_t count;
    uint32_t reading;

    if (side->kind == SIDE_L3 ? !pmu_l3_stop(pmu, side->index, &count)
                              : !pmu_energy_read(pmu, &side->meter, &reading))
        return false;
    side->sum += side->kind == SIDE_L3
                     ? count
                     : pmu_energy_microjoules(&side->meter, side->first_reading, reading);
    return true;
}

/* The top-down register stops and goes on with the counter of slots. */
void sides_switch(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu, bool on)
{
    FOR_EACH_SIDE (i, plan, pass) {
        struct side_event *side = &plan->sides[i];

        if (side->kind != SIDE_TOPDOWN && side->is_running != on)
            side->has_failed |=
                on ? !begin_span(side, pmu, plan->events[i].select) : !end_span(side, pmu);
        side->is_running = on;
    }
}

void sides_start(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu)
{
    FOR_EACH_SIDE (i, plan, pass) {
        plan->sides[i].sum = 0;
        plan->sides[i].has_failed = plan->sides[i].kind == SIDE_TOPDOWN && !pmu_topdown_clear(pmu);
    }
    sides_switch(plan, pass, pmu, true);
}

void sides_stop(const struct plan *plan, const struct pmu_pass *pass, struct pmu *pmu,
                struct pmu_counts *counts)
{
    sides_switch(plan, pass, pmu, false);
    FOR_EACH_SIDE (i, plan, pass) {
        struct side_event *side = &plan->sides[i];
        uint64_t seconds = tsc_to_ns(counts->value[PMU_SLOT_TSC]) / NS_PER_SECOND;
        unsigned slot = plan->placements[i].slot;

        if (side->kind == SIDE_TOPDOWN)
            side->has_failed |= !pmu_topdown_read(pmu, side->index, counts, &side->sum);
        counts->value[slot] = side->sum;
        if (side->has_failed)
            counts->impossible |= PMU_SLOT_BIT(slot);
        if (side->kind == SIDE_ENERGY && seconds > pmu_energy_safe_seconds(&side->meter))
            counts->wrapped |= PMU_SLOT_BIT(slot);
    }
}
