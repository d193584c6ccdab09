#include "window.h"
#include "internal/access.h"
#include "internal/support.h"

static bool has_global_control(const struct pmu *pmu)
{
    return pmu->caps.features & PMU_HAS_GLOBAL_CONTROL;
}

void pmu_disable(struct pmu *pmu)
{
    if (!pmu->programmed)
        return;
    pmu_write_control(pmu, 0);
    PMU_FOR_EACH_SLOT (slot, pmu->programmed & PMU_GENERAL_SLOTS)
        pmu_wrmsr(pmu, pmu_select_msr(&pmu->caps, slot), 0);
    if (pmu->programmed & PMU_FIXED_SLOTS)
        pmu_write_fixed_control(pmu, 0);
    pmu->programmed = 0;
    pmu->passes_ended++;
}

/* Errata AAK100, AAP53 and BD53: Intel's sequence against counts left over from an old event. */
static void flush_counters(struct pmu *pmu)
{
    static const uint32_t selects[] = {0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1};
    uint32_t slots = pmu->caps.usable & (PMU_SLOT_BIT(PMU_LENGTH(selects)) - 1);

    PMU_FOR_EACH_SLOT (slot, slots) {
        pmu_wrmsr(pmu, pmu_select_msr(&pmu->caps, slot), selects[slot]);
        pmu_wrmsr(pmu, pmu_counter_msr(&pmu->caps, slot), 0);
    }
    pmu_write_control(pmu, slots);
    pmu->programmed = slots;
    pmu_disable(pmu);
}

/* The odd counter of a Zen pair is set to merge before the even one is enabled. */
static bool write_selects(struct pmu *pmu, const struct pmu_pass *pass, bool enable)
{
    const uint32_t rounds[] = {pass->merged, pass->slots & PMU_GENERAL_SLOTS};
    uint64_t keep = enable ? UINT64_MAX : ~PMU_SELECT_ENABLE;

    for (size_t i = 0; i < PMU_LENGTH(rounds); i++)
        PMU_FOR_EACH_SLOT (slot, rounds[i])
            if (!pmu_wrmsr(pmu, pmu_select_msr(&pmu->caps, slot), pass->select[slot] & keep))
                return false;
    return true;
}

static bool write_pass(struct pmu *pmu, const struct pmu_pass *pass, bool enable)
{
    if (!pmu_write_control(pmu, 0))
        return false;
    pmu_acknowledge(pmu, pmu_pass_counters(pass));
    for (unsigned i = 0; i < pass->extra_count; i++)
        if (!pmu_wrmsr(pmu, pass->extra[i].msr, pass->extra[i].value))
            return false;
    PMU_FOR_EACH_SLOT (slot, pmu_pass_counters(pass))
        if (!pmu_wrmsr(pmu, pmu_counter_msr(&pmu->caps, slot), 0))
            return false;
    return write_selects(pmu, pass, enable || has_global_control(pmu)) &&
           (!(pass->slots & PMU_FIXED_SLOTS) || pmu_write_fixed_control(pmu, pass->fixed_control));
}

enum pmu_result pmu_load_pass(struct pmu *pmu, const struct pmu_pass *pass, bool enable)
{
    if (pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    if (pmu_apic_id(pmu) != pmu->apic_id)
        return PMU_ERROR_WRONG_CPU;
    if ((pass->slots | pass->merged) & ~pmu->caps.usable)
        return PMU_ERROR_ARGUMENT;
    if (pmu->banked)
        return PMU_ERROR_BUSY;
    pmu_disable(pmu);
    if (pmu->caps.quirks & PMU_QUIRK_FLUSH_COUNTERS && has_global_control(pmu))
        flush_counters(pmu);
    pmu->programmed = pmu_pass_counters(pass);
    if (write_pass(pmu, pass, enable))
        return PMU_OK;

    uint32_t rejected = pmu->rejected_msr;
    pmu_disable(pmu);
    pmu->rejected_msr = rejected;
    return PMU_ERROR_REJECTED;
}

enum pmu_result pmu_program(struct pmu *pmu, const struct pmu_pass *pass)
{
    return pmu_load_pass(pmu, pass, true);
}

bool pmu_set_running(struct pmu *pmu, const struct pmu_pass *pass, bool running)
{
    if (has_global_control(pmu))
        return pmu_write_control(pmu, running ? pmu_pass_counters(pass) : 0);
    return write_selects(pmu, pass, running);
}

static void read_counters(struct pmu *pmu, uint32_t slots, struct pmu_snapshot *snapshot)
{
    uint64_t *value = snapshot->counter;

    PMU_FOR_EACH_SLOT (slot, slots & PMU_GENERAL_SLOTS)
        pmu_rdmsr(pmu, pmu_counter_msr(&pmu->caps, slot), value++);
}

static void read_clocks(struct pmu *pmu, uint32_t slots, struct pmu_snapshot *snapshot)
{
    snapshot->tsc = pmu_read_tsc();
    if (slots & PMU_SLOT_BIT(PMU_SLOT_MPERF))
        pmu_rdmsr(pmu, PMU_MSR_MPERF, &snapshot->mperf);
}

void pmu_start(struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window)
{
    read_clocks(pmu, pass->slots, &window->before);
    if (has_global_control(pmu))
        pmu_write_control(pmu, pmu_pass_counters(pass));
    else
        read_counters(pmu, pass->slots, &window->before);
}

void pmu_stop(struct pmu *pmu, const struct pmu_pass *pass, struct pmu_window *window)
{
    if (has_global_control(pmu))
        pmu_write_control(pmu, 0);
    else
        read_counters(pmu, pass->slots, &window->after);
    read_clocks(pmu, pass->slots, &window->after);
}

bool pmu_gate_for(const struct pmu *pmu, const struct pmu_pass *pass, struct pmu_gate *gate)
{
    uint64_t open = pmu_control_value(pmu, pmu_pass_counters(pass));

    gate->msr = pmu_control_msr(&pmu->caps);
    gate->open_low = open;
    gate->open_high = open >> 32;
    gate->shut_low = pmu->idle_control;
    gate->shut_high = pmu->idle_control >> 32;
    return has_global_control(pmu) && !(pass->slots & PMU_CLOCK_SLOTS);
}

static void mark_invalid_counts(struct pmu *pmu, uint32_t slots, struct pmu_counts *counts)
{
    uint64_t most = pmu_most_events(counts->value[PMU_SLOT_TSC]);
    uint32_t could_wrap = 0;

    PMU_FOR_EACH_SLOT (slot, slots) {
        if (counts->value[slot] > most)
            counts->impossible |= PMU_SLOT_BIT(slot);
        if (most > pmu_width_mask(&pmu->caps, slot))
            could_wrap |= PMU_SLOT_BIT(slot);
    }
    if (could_wrap)
        counts->wrapped = pmu_acknowledge(pmu, could_wrap);
}

enum pmu_result pmu_read(struct pmu *pmu, const struct pmu_pass *pass,
                         const struct pmu_window *window, struct pmu_counts *counts)
{
    bool snapshots = !has_global_control(pmu);
    unsigned index = 0;

    pmu_zero(counts, sizeof *counts);
    if (pmu->cause != PMU_CAUSE_NONE)
        return PMU_ERROR_UNUSABLE;
    if (pmu_apic_id(pmu) != pmu->apic_id)
        return PMU_ERROR_WRONG_CPU;
    pmu_disable(pmu);
    if (snapshots && !window)
        return PMU_ERROR_ARGUMENT;

    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS) {
        uint64_t value;
        if (snapshots)
            value = window->after.counter[index] - window->before.counter[index];
        else if (!pmu_rdmsr(pmu, pmu_counter_msr(&pmu->caps, slot), &value))
            return PMU_ERROR_REJECTED;
        counts->value[slot] = value & pmu_width_mask(&pmu->caps, slot);
        index++;
    }
    if (window) {
        counts->value[PMU_SLOT_TSC] = window->after.tsc - window->before.tsc;
        if (pass->slots & PMU_SLOT_BIT(PMU_SLOT_MPERF))
            counts->value[PMU_SLOT_MPERF] = window->after.mperf - window->before.mperf;
        mark_invalid_counts(pmu, pass->slots, counts);
    }
    return PMU_OK;
}

enum pmu_reading_status pmu_judge_reading(const struct pmu_counts *counts, unsigned slot)
{
    if (counts->impossible & PMU_SLOT_BIT(slot))
        return PMU_READING_IMPOSSIBLE;
    return counts->wrapped & PMU_SLOT_BIT(slot) ? PMU_READING_WRAPPED : PMU_READING_VALID;
}

void pmu_apply_judgement(struct pmu_placement *placement, enum pmu_reading_status status)
{
    if (status == PMU_READING_VALID)
        return;
    placement->status = PMU_NOT_COUNTED;
    placement->note = status == PMU_READING_WRAPPED
                          ? "the count outgrew the counter's width: measure a shorter run"
                          : "the counter moved further than any CPU could in that time";
}
