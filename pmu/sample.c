#include "sample.h"
#include "internal/access.h"
#include "internal/period.h"
#include "internal/support.h"

enum {
    LATE_WAIT_ROUNDS = 500, /* Zen's interrupt has been seen 30,000 branches late */
    LATE_WAIT_ITERATIONS = 100,
};

void pmu_event_for_sampling(const struct pmu_caps *caps, struct pmu_event *event)
{
    if (event->slots & PMU_CLOCK_SLOTS)
        pmu_event_unsupported(event,
                              "only a clock stands in for it here, and that cannot interrupt");
    if (caps->quirks & PMU_QUIRK_SAMPLE_ALONE)
        event->alone = true;
}

enum pmu_pmi_order pmu_pmi_order(const struct pmu_caps *caps)
{
    if (!(caps->features & PMU_HAS_GLOBAL_CONTROL))
        return PMU_PMI_TOP_BIT;
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        return PMU_PMI_AMD_V2;
    if (caps->quirks & PMU_QUIRK_ACK_ENABLED)
        return PMU_PMI_ZXC;
    if (caps->quirks & PMU_QUIRK_UNMASK_MID)
        return PMU_PMI_INTEL_MID;
    if (!(caps->quirks & PMU_QUIRK_UNMASK_LATE))
        return PMU_PMI_INTEL_EARLY;
    /* KVM drops an overflow that comes while the entry is masked, and its exits widen that gap. */
    return caps->hypervisor ? PMU_PMI_INTEL_MID : PMU_PMI_INTEL_LATE;
}

/* Loads the first period of each sampling counter. */
static bool load_periods(struct pmu_sampler *sampler, uint32_t slots)
{
    PMU_FOR_EACH_SLOT (slot, slots) {
        struct pmu_sampled_counter *counter = &sampler->counter[slot];
        counter->total = pmu_sampler_set_period(sampler, slot, counter->period);
        if (!pmu_load_distance(sampler->pmu, counter, counter->period))
            return false;
        sampler->armed |= PMU_SLOT_BIT(slot);
    }
    return true;
}

enum pmu_result pmu_sampler_arm(struct pmu_sampler *sampler, struct pmu *pmu,
                                const struct pmu_pass *pass, const struct pmu_event *events,
                                const uint64_t *periods)
{
    uint32_t sampling = 0;

    sampler->order = PMU_PMI_IDLE;
    pmu_zero(sampler, sizeof *sampler);
    if (pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    if (!pmu->ops.unmask_pmi)
        return PMU_ERROR_UNSUPPORTED;
    sampler->pmu = pmu;
    pmu_copy(&sampler->pass, pass, sizeof *pass);
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS) {
        size_t event = pass->event[slot];
        pmu_describe_counter(&pmu->caps, &events[event], slot, &sampler->counter[slot]);
        sampler->counter[slot].period = periods[event];
        if (slot < PMU_SLOT_FIXED)
            sampler->select_msr[slot] = pmu_select_msr(&pmu->caps, slot);
        if (periods[event]) {
            pmu_enable_interrupt(&sampler->pass, slot);
            sampling |= PMU_SLOT_BIT(slot);
        }
    }
    enum pmu_result result = pmu_load_pass(pmu, &sampler->pass, false);
    if (result != PMU_OK)
        return result;

    sampler->idle_control = sampler->run_control = pmu->idle_control;
    sampler->status_bits = pmu_status_bits(&pmu->caps, pmu_pass_counters(pass));
    sampler->stop_to_reload = pmu_must_stop_to_reload(sampler, pass->slots, sampling);
    PMU_BARRIER();
    sampler->order = pmu_pmi_order(&pmu->caps);
    if (!load_periods(sampler, sampling)) {
        sampler->order = PMU_PMI_IDLE;
        pmu_disable(pmu);
        return PMU_ERROR_REJECTED;
    }
    /* In cautious mode freeze-on-PMI may still be set, and only a look at the status undoes it. */
    if (pmu_slot_count(sampling) == 1 && !(pmu->flags & PMU_CAUTIOUS) && !sampler->stop_to_reload) {
        sampler->fast_status = pmu_global_bits(sampling);
        sampler->fast_counter = &sampler->counter[pmu_first_slot(sampling)];
    }
    pmu->ops.unmask_pmi(pmu->ops.context);
    return PMU_OK;
}

void pmu_sampler_start(struct pmu_sampler *sampler)
{
    if (sampler->order == PMU_PMI_IDLE)
        return;
    sampler->run_control = pmu_control_value(sampler->pmu, pmu_pass_counters(&sampler->pass));
    pmu_set_running(sampler->pmu, &sampler->pass, true);
}

/* Adds what the stopped counters hold to their totals. Returns those that have overflowed. */
static uint32_t add_final_counts(struct pmu_sampler *sampler)
{
    uint32_t overflowed = 0;

    PMU_FOR_EACH_SLOT (slot, sampler->pass.slots & PMU_COUNTER_SLOTS) {
        struct pmu_sampled_counter *counter = &sampler->counter[slot];
        uint64_t value;
        pmu_rdmsr(sampler->pmu, counter->msr, &value);
        int64_t events =
            counter->period ? pmu_signed_reading(counter, value) : (int64_t)(value & counter->mask);
        if (counter->period && events >= 0)
            overflowed |= PMU_SLOT_BIT(slot);
        counter->total += events;
    }
    return overflowed;
}

static void wait_for_interrupts(const struct pmu_sampler *sampler)
{
    uint64_t late_before = sampler->late;
    int64_t awaited = pmu_awaited_interrupts(sampler);

    for (unsigned i = 0; (int64_t)(sampler->late - late_before) < awaited && i < LATE_WAIT_ROUNDS;
         i++)
        pmu_spin(LATE_WAIT_ITERATIONS);
}

void pmu_sampler_stop(struct pmu_sampler *sampler)
{
    if (sampler->order == PMU_PMI_IDLE)
        return;
    struct pmu *pmu = sampler->pmu;
    sampler->run_control = sampler->idle_control;
    pmu_set_running(pmu, &sampler->pass, false);

    /* From here on the handler touches no register, and takes any interrupt for a late one. */
    uint64_t late_before = sampler->late;
    sampler->stopping = true;
    PMU_BARRIER();
    sampler->order = PMU_PMI_IDLE;
    PMU_BARRIER();
    /* With several counters, an interrupt can be due for an overflow that another has served. */
    bool served_early = pmu_slot_count(sampler->armed) > 1 && pmu_awaited_interrupts(sampler) > 0;
    sampler->armed = 0;
    uint32_t overflowed = add_final_counts(sampler);
    if (overflowed)
        pmu_await_interrupt(sampler);
    sampler->uncounted = pmu_slot_count(overflowed);
    if (overflowed || served_early)
        wait_for_interrupts(sampler);
    PMU_BARRIER();
    sampler->stopping = false;
    if (sampler->late == late_before)
        sampler->missed = overflowed;
    pmu_disable(pmu);
    pmu_acknowledge(pmu, pmu_pass_counters(&sampler->pass));
}
