/* Finding the counters that exist, are free and keep what is written to them. */
#include "internal/probe.h"
#include "internal/access.h"
#include "internal/support.h"
#include "window.h"

/* Positive, so that a write that sign-extends bit 31 reads back the same. */
#define TEST_PATTERN UINT64_C(0x5a5aa5a5)

#define REQUIRED_OPS_SIZE offsetof(struct pmu_ops, unmask_pmi)

static uint32_t usable_counters(const struct pmu *pmu)
{
    return pmu->caps.usable & PMU_COUNTER_SLOTS;
}

static void mark_dead(struct pmu *pmu, uint32_t slots)
{
    pmu->dead |= slots & pmu->caps.usable;
    pmu->caps.usable &= ~slots;
}

/* Finds firmware's counters by their own enables, and drops those whose controls fault. */
static void inspect_controls(struct pmu *pmu, uint64_t *fixed_control)
{
    uint64_t select;

    PMU_FOR_EACH_SLOT (slot, pmu->caps.usable & PMU_GENERAL_SLOTS) {
        if (!pmu_rdmsr(pmu, pmu_select_msr(&pmu->caps, slot), &select))
            mark_dead(pmu, PMU_SLOT_BIT(slot));
        else if (select & PMU_SELECT_ENABLE)
            pmu->firmware |= PMU_SLOT_BIT(slot);
    }
    if (!(pmu->caps.counters & PMU_FIXED_SLOTS))
        return;
    if (!pmu_save_msr(pmu, PMU_MSR_FIXED_CTR_CTRL, fixed_control))
        mark_dead(pmu, PMU_FIXED_SLOTS);
    PMU_FOR_EACH_SLOT (slot, pmu->caps.counters & PMU_FIXED_SLOTS)
        if (*fixed_control & pmu_fixed_field(slot, PMU_FIXED_OS | PMU_FIXED_USR))
            pmu->firmware |= PMU_SLOT_BIT(slot);
}

/* Reads the state that firmware left, before anything is written, and sets its counters aside. */
static void inspect(struct pmu *pmu)
{
    struct pmu_caps *caps = &pmu->caps;
    uint64_t control = 0;
    uint64_t fixed_control = 0;

    /* Saved first, global control is restored last. General counters can work without it. */
    if (caps->features & PMU_HAS_GLOBAL_CONTROL &&
        !pmu_save_msr(pmu, pmu_control_msr(caps), &control)) {
        caps->features &= ~PMU_HAS_GLOBAL_CONTROL;
        pmu->findings |= PMU_FOUND_NO_GLOBAL_CONTROL;
        mark_dead(pmu, PMU_FIXED_SLOTS);
    }
    inspect_controls(pmu, &fixed_control);
    if (pmu->flags & PMU_TAKE_FIRMWARE_COUNTERS)
        return;
    caps->usable &= ~pmu->firmware;
    pmu->idle_control = control & pmu_global_bits(pmu->firmware);
    PMU_FOR_EACH_SLOT (slot, pmu->firmware & PMU_FIXED_SLOTS)
        pmu->idle_fixed_control |= fixed_control & pmu_fixed_field(slot, PMU_FIXED_FIELD);
}

/* Stops a counter and sees that it keeps a value. */
static enum pmu_cause claim_counter(struct pmu *pmu, unsigned slot)
{
    uint32_t select = pmu_select_msr(&pmu->caps, slot);
    uint32_t counter = pmu_counter_msr(&pmu->caps, slot);
    uint64_t value;

    if ((select && !pmu_save_msr(pmu, select, &value)) || !pmu_save_msr(pmu, counter, &value))
        return PMU_CAUSE_READS_FAULT;
    if ((select && !pmu_wrmsr(pmu, select, 0)) || !pmu_wrmsr(pmu, counter, TEST_PATTERN))
        return PMU_CAUSE_WRITES_FAULT;
    pmu_rdmsr(pmu, counter, &value);
    return (value & pmu_width_mask(&pmu->caps, slot)) == TEST_PATTERN ? PMU_CAUSE_NONE
                                                                      : PMU_CAUSE_WRITES_IGNORED;
}

/* Returns the first failure, which is the cause to report if every counter fails. */
static enum pmu_cause claim_counters(struct pmu *pmu)
{
    enum pmu_cause first_failure = PMU_CAUSE_NONE;

    if (!pmu_write_control(pmu, 0)) {
        mark_dead(pmu, PMU_COUNTER_SLOTS);
        return PMU_CAUSE_WRITES_FAULT;
    }
    if (pmu->caps.usable & PMU_FIXED_SLOTS && !pmu_write_fixed_control(pmu, 0)) {
        mark_dead(pmu, PMU_FIXED_SLOTS);
        first_failure = PMU_CAUSE_WRITES_FAULT;
    }
    PMU_FOR_EACH_SLOT (slot, usable_counters(pmu)) {
        enum pmu_cause cause = claim_counter(pmu, slot);
        if (cause != PMU_CAUSE_NONE)
            mark_dead(pmu, PMU_SLOT_BIT(slot));
        if (first_failure == PMU_CAUSE_NONE)
            first_failure = cause;
    }
    return first_failure;
}

static enum pmu_cause find_usable_counters(struct pmu *pmu)
{
    if (!pmu->caps.counters)
        return PMU_CAUSE_NOT_ENUMERATED;
    inspect(pmu);
    pmu_prepare_cpu(pmu);
    if (!usable_counters(pmu))
        return pmu->firmware ? PMU_CAUSE_FIRMWARE : PMU_CAUSE_READS_FAULT;

    enum pmu_cause failure = claim_counters(pmu);
    if (!usable_counters(pmu))
        return failure;

    pmu->cause = PMU_CAUSE_NONE;
    failure = pmu_test_counters(pmu);
    pmu_test_spec_lock_map(pmu);
    return usable_counters(pmu) ? PMU_CAUSE_NONE : failure;
}

void pmu_restore(struct pmu *pmu)
{
    pmu_disable(pmu);
    while (pmu->saved_count) {
        const struct pmu_saved_msr *saved = &pmu->saved[--pmu->saved_count];
        uint64_t value;
        if (!pmu_rdmsr(pmu, saved->msr, &value) || value != saved->value)
            pmu_wrmsr(pmu, saved->msr, saved->value);
    }
    pmu->caps.usable &= PMU_CLOCK_SLOTS;
    pmu->frozen_in_smm = false;
    pmu->cause = PMU_CAUSE_NOT_PROBED;
}

static void note_calling_cpu(struct pmu *pmu)
{
    pmu->has_x2apic_id = pmu_has_x2apic_id(&pmu->ops);
    pmu->apic_id = pmu_apic_id(pmu);
}

enum pmu_result pmu_probe(struct pmu *pmu, const struct pmu_ops *ops, unsigned flags)
{
    pmu_zero(pmu, sizeof *pmu);
    if (!ops || ops->size < REQUIRED_OPS_SIZE || !ops->cpuid || !ops->read_msr || !ops->write_msr)
        return PMU_ERROR_ARGUMENT;
    pmu_copy(&pmu->ops, ops, ops->size < sizeof *ops ? ops->size : sizeof *ops);
    pmu->flags = flags;

    pmu_identify(&pmu->ops, &pmu->caps);
    if (pmu_lift_cpuid_limit(pmu))
        pmu_identify(&pmu->ops, &pmu->caps);
    note_calling_cpu(pmu);
    pmu_verify_features(pmu);

    enum pmu_cause cause = find_usable_counters(pmu);
    if (cause != PMU_CAUSE_NONE) {
        pmu_restore(pmu);
        note_calling_cpu(pmu); /* Firmware's limit on CPUID is back, and may hide the x2APIC ID. */
    }
    pmu->cause = cause;
    pmu->rejected_msr = 0;
    return cause == PMU_CAUSE_NONE ? PMU_OK : PMU_ERROR_UNUSABLE;
}
