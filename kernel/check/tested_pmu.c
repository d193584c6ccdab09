/* The survey that comes before any check, and putting the registers back afterwards. */
#include "kernel/check/tested_pmu.h"

#include "arch/apic.h"
#include "arch/guard.h"
#include "kernel/check/pmc.h"

#define LEAF_7_EDX_RTM_ALWAYS_ABORT BIT(11)
#define LEAF_7_EDX_TSX_FORCE_ABORT  BIT(13)
#define TSX_BORROWED_COUNTER        3

uint64_t subject_in_state(const struct subject *subject, enum pmc_state state)
{
    uint64_t set = 0;

    FOR_EACH_PMC (pmc, subject)
        if (pmc->state == state)
            set |= pmc->bit;
    return set;
}

static bool found_running(const struct pmc *pmc)
{
    if (pmc->fixed)
        return pmc->saved_select >> FIXED_CTRL_SHIFT(pmc->index) & (FIXED_CTRL_OS | FIXED_CTRL_USR);
    return pmc->saved_select & PERFEVTSEL_EN;
}

static bool borrowed_by_microcode(const struct pmc *pmc)
{
    uint32_t flags = cpuid_checked(7, 0).edx;

    return subject_has(pmc->subject, HAS_INTEL) && pmc->bit == BIT(TSX_BORROWED_COUNTER) &&
           flags & LEAF_7_EDX_TSX_FORCE_ABORT && !(flags & LEAF_7_EDX_RTM_ALWAYS_ABORT);
}

/* Returns PMC_DEAD for a counter whose registers work, as it has not counted yet. */
static enum pmc_state try_registers(struct pmc *pmc)
{
    if (!msr_try_read(pmc->select_msr, &pmc->saved_select) ||
        !msr_try_read(pmc->value_msr, &pmc->saved_value))
        return PMC_UNREADABLE;
    if (found_running(pmc))
        return PMC_FIRMWARE;
    if (borrowed_by_microcode(pmc))
        return PMC_SET_ASIDE;
    if (!msr_try_write(pmc->select_msr, pmc->saved_select) ||
        !msr_try_write(pmc->value_msr, SURVEY_PATTERN) ||
        !msr_try_read(pmc->value_msr, &pmc->read_back))
        return PMC_UNWRITABLE;
    return pmc->read_back == SURVEY_PATTERN ? PMC_DEAD : PMC_FORGETFUL;
}

static void try_counting(void *argument)
{
    struct pmc *pmc = argument;

    /* A CPU that hides the instruction event has to show life with cycles. */
    if (!pmc->fixed && !pmc->subject->codes[EVENT_INSTRUCTIONS])
        pmc->own_event = EVENT_CYCLES;
    pmc->counted = pmc_count(pmc, pmc_select(pmc, EVENT_OWN), work_random, SURVEY_ITERATIONS);
    if (pmc->counted)
        pmc->state = PMC_USABLE;
    pmc_load(pmc, -SURVEY_PATTERN);
    pmc->reaches_top = pmc_read(pmc) > UINT32_MAX;
}

/* Without working global registers the counters are tried as reset left them, which is enabled. */
static void try_global_registers(struct subject *subject, uint64_t candidates)
{
    uint64_t status;

    if (!msr_try_read(subject->control_msr, &subject->saved_control))
        subject->refused_msr = subject->control_msr;
    else if (!msr_try_read(subject->status_msr, &status))
        subject->refused_msr = subject->status_msr;
    else if (!msr_try_write(subject->status_clear_msr, candidates))
        subject->refused_msr = subject->status_clear_msr;
    if (!subject->refused_msr &&
        !msr_try_write(subject->control_msr, subject->saved_control | candidates))
        subject->refused_msr = subject->control_msr;
    if (subject->refused_msr)
        subject->features &= ~(HAS_GLOBAL | HAS_STATUS_SET);
}

void subject_open(struct subject *subject)
{
    subject_enumerate(subject);
    subject->saved_cr4 = read_cr4();
    if (subject_has(subject, HAS_APIC)) {
        subject->saved_lvt = apic_read(APIC_LVT_PERFORMANCE);
        apic_write(APIC_LVT_PERFORMANCE, APIC_MASKED | APIC_DELIVER_NMI);
    }
    for (unsigned i = 0; i < subject->pmc_count; i++) {
        struct pmc *pmc = &subject->pmcs[i];

        pmc->state = try_registers(pmc);
        if (pmc->fixed && pmc->state != PMC_UNREADABLE)
            subject->saved_fixed_control = pmc->saved_select;
    }
    if (subject_has(subject, HAS_GLOBAL))
        try_global_registers(subject, subject_in_state(subject, PMC_DEAD));
    for (unsigned i = 0; i < subject->pmc_count; i++)
        if (subject->pmcs[i].state == PMC_DEAD)
            guard_call(try_counting, &subject->pmcs[i], NULL);
    subject->usable = subject_in_state(subject, PMC_USABLE);
}

void subject_reset(const struct subject *subject)
{
    write_cr4(subject->saved_cr4 & ~CR4_PCE);
    if (subject_has(subject, HAS_APIC))
        apic_write(APIC_LVT_PERFORMANCE, APIC_MASKED | APIC_DELIVER_NMI);
    if (subject->usable >> GLOBAL_FIRST_FIXED)
        msr_try_write(IA32_FIXED_CTR_CTRL, subject->saved_fixed_control);
    FOR_EACH_PMC (pmc, subject) {
        if (pmc->state != PMC_USABLE)
            continue;
        if (!pmc->fixed)
            msr_try_write(pmc->select_msr, 0);
        msr_try_write(pmc->value_msr, 0);
    }
    if (subject->usable && subject_has(subject, HAS_GLOBAL)) {
        msr_try_write(subject->control_msr, subject->saved_control | subject->usable);
        msr_try_write(subject->status_clear_msr, subject->usable);
    }
}

void subject_close(const struct subject *subject)
{
    subject_reset(subject);
    FOR_EACH_PMC (pmc, subject) {
        if (pmc->state < PMC_UNWRITABLE)
            continue;
        msr_try_write(pmc->select_msr, pmc->saved_select);
        if (!pmc->wide_msr || !msr_try_write(pmc->wide_msr, pmc->saved_value))
            msr_try_write(pmc->value_msr, pmc->saved_value);
    }
    if (subject_has(subject, HAS_GLOBAL))
        msr_try_write(subject->control_msr, subject->saved_control);
    if (subject_has(subject, HAS_APIC))
        apic_write(APIC_LVT_PERFORMANCE, subject->saved_lvt);
    write_cr4(subject->saved_cr4);
}
