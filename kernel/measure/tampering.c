#include "kernel/measure/tampering.h"

#include "arch/x86.h"
#include "pmu/registers.h"

/* Registers that have one copy for each counter. A CPU may answer at several of these addresses. */
static const struct bank {
    uint32_t first_msr, stride;
    unsigned first_slot, count;
    bool holds_selects;
} banks[] = {
    {PMU_MSR_PERFEVTSEL0, 1, 0, 10, true},
    {PMU_MSR_V6_GP0_CFG_A, PMU_MSR_V6_STRIDE, 0, PMU_MAX_GENERAL, true},
    {PMU_MSR_AMD_LEGACY_CTL0, 1, 0, 4, true},
    {PMU_MSR_AMD_PERF_CTL0, PMU_MSR_AMD_PERF_STRIDE, 0, PMU_MAX_GENERAL, true},
    {PMU_MSR_PMC0, 1, 0, 10, false},
    {PMU_MSR_A_PMC0, 1, 0, 10, false},
    {PMU_MSR_V6_GP0_CTR, PMU_MSR_V6_STRIDE, 0, PMU_MAX_GENERAL, false},
    {PMU_MSR_AMD_LEGACY_CTR0, 1, 0, 4, false},
    {PMU_MSR_AMD_PERF_CTR0, PMU_MSR_AMD_PERF_STRIDE, 0, PMU_MAX_GENERAL, false},
    {PMU_MSR_FIXED_CTR0, 1, PMU_SLOT_FIXED, PMU_MAX_FIXED, false},
    {PMU_MSR_V6_FX0_CTR, PMU_MSR_V6_STRIDE, PMU_SLOT_FIXED, PMU_MAX_FIXED, false},
};

static const char clock_was_set[] = "its clock was set during the run";

static void refuse(struct tampering *tampering, uint32_t slots, const char *cause)
{
    PMU_FOR_EACH_SLOT (slot, slots)
        if (!tampering->cause[slot])
            tampering->cause[slot] = cause;
}

/* The slot whose reading depends on counter `slot`, as a mask: a merged pair is read at its even
 * one. */
static uint32_t reader_of(const struct pmu_pass *pass, unsigned slot)
{
    return pass->merged & PMU_SLOT_BIT(slot) ? PMU_SLOT_BIT(slot - 1)
                                             : pass->slots & PMU_SLOT_BIT(slot);
}

static void add_bank_write(struct tampering *tampering, const struct pmu_pass *pass,
                           const struct bank *bank, uint32_t msr, uint64_t value)
{
    uint32_t offset = msr - bank->first_msr;

    if (offset % bank->stride || offset / bank->stride >= bank->count)
        return;
    unsigned slot = bank->first_slot + offset / bank->stride;

    if (!bank->holds_selects)
        refuse(tampering, reader_of(pass, slot), "its counter was overwritten during the run");
    else if (value != pass->select[slot])
        refuse(tampering, reader_of(pass, slot), "its event select was rewritten during the run");
}

static uint32_t changed_fixed_counters(const struct pmu_pass *pass, uint64_t control)
{
    uint32_t changed = 0;

    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_FIXED_SLOTS)
        if ((control ^ pass->fixed_control) >> (slot - PMU_SLOT_FIXED) * PMU_FIXED_FIELD_BITS &
            PMU_FIXED_FIELD)
            changed |= PMU_SLOT_BIT(slot);
    return changed;
}

/* The general counters whose events use the filter register `msr`. */
static uint32_t filtered_by(const struct pmu_caps *caps, const struct pmu_pass *pass, uint32_t msr)
{
    uint32_t filtered = 0;
    struct pmu_event event;

    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_GENERAL_SLOTS) {
        pmu_event_raw(caps, pass->select[slot], PMU_RING_ALL, &event);
        if (event.extra_msr == msr)
            filtered |= PMU_SLOT_BIT(slot);
    }
    return filtered;
}

void tampering_add_write(struct tampering *tampering, const struct pmu_caps *caps,
                         const struct pmu_pass *pass, uint32_t msr, uint64_t value)
{
    uint32_t counters = pass->slots & PMU_COUNTER_SLOTS;

    for (size_t i = 0; i < COUNT_OF(banks); i++)
        add_bank_write(tampering, pass, &banks[i], msr, value);
    for (unsigned i = 0; i < pass->extra_count; i++)
        if (msr == pass->extra[i].msr && value != pass->extra[i].value)
            refuse(tampering, filtered_by(caps, pass, msr),
                   "its filter register was rewritten during the run");
    if (msr == PMU_MSR_FIXED_CTR_CTRL)
        refuse(tampering, changed_fixed_counters(pass, value),
               "its fixed counter's control was rewritten during the run");
    if (msr == PMU_MSR_PERF_GLOBAL_CTRL || msr == PMU_MSR_AMD_GLOBAL_CTL)
        refuse(tampering, counters & ~pmu_global_slots(value),
               "its counter was stopped in the global control register during the run");
    if (msr == PMU_MSR_PERF_GLOBAL_STATUS_SET && value & PMU_STATUS_COUNTERS_FROZEN)
        refuse(tampering, counters, "the counters were frozen during the run");
    if (msr == PMU_MSR_TSC || msr == MSR_TSC_ADJUST)
        refuse(tampering, PMU_SLOT_BIT(PMU_SLOT_TSC), clock_was_set);
    if (msr == PMU_MSR_MPERF)
        refuse(tampering, PMU_SLOT_BIT(PMU_SLOT_MPERF), clock_was_set);
}

/* A CPU or a hypervisor may drop bits of what is written. So a register that reads differently is
 * written again, and has changed only if it then reads differently from before. */
static void inspect_register(struct tampering *tampering, const struct pmu *pmu,
                             const struct pmu_pass *pass, uint32_t msr, uint64_t programmed)
{
    const struct pmu_ops *ops = &pmu->ops;
    uint64_t found, kept;

    if (ops->read_msr(ops->context, msr, &found) && found != programmed &&
        ops->write_msr(ops->context, msr, programmed) && ops->read_msr(ops->context, msr, &kept) &&
        found != kept)
        tampering_add_write(tampering, &pmu->caps, pass, msr, found);
}

void tampering_inspect(struct tampering *tampering, const struct pmu *pmu,
                       const struct pmu_pass *pass)
{
    PMU_FOR_EACH_SLOT (slot, (pass->slots | pass->merged) & PMU_GENERAL_SLOTS)
        inspect_register(tampering, pmu, pass, pmu_select_msr(&pmu->caps, slot),
                         pass->select[slot]);
    for (unsigned i = 0; i < pass->extra_count; i++)
        inspect_register(tampering, pmu, pass, pass->extra[i].msr, pass->extra[i].value);
    if (pass->slots & PMU_FIXED_SLOTS)
        inspect_register(tampering, pmu, pass, PMU_MSR_FIXED_CTR_CTRL,
                         pmu->idle_fixed_control | pass->fixed_control);
}

void tampering_inspect_clocks(struct tampering *tampering, const struct pmu_counts *counts)
{
    PMU_FOR_EACH_SLOT (slot, PMU_CLOCK_SLOTS)
        if (counts->value[slot] > INT64_MAX)
            refuse(tampering, PMU_SLOT_BIT(slot), clock_was_set);
}
