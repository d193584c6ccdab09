/* The survey that comes before any check, and putting the registers back afterwards. */
#include "kernel/check/tested_pmu.h"

#include "arch/apic.h"
#include "arch/guard.h"
#include "kernel/check/pmc.h"
#include "kernel/check/withheld.h"

#define LEAF_7_EDX_RTM_ALWAYS_ABORT BIT(11)
#define LEAF_7_EDX_TSX_FORCE_ABORT  BIT(13)
#define TSX_BORROWED_COUNTER        3

uint64_t tested_pmu_in_state(const struct tested_pmu *pmu, enum pmc_state state)
{
    uint64_t set = 0;

    FOR_EACH_PMC (pmc, pmu)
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

    return tested_pmu_has(pmc->pmu, HAS_INTEL) && pmc->bit == BIT(TSX_BORROWED_COUNTER) &&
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

    if (pmc->fixed || pmc->pmu->codes[EVENT_INSTRUCTIONS])
        pmc->counted = pmc_count(pmc, pmc_select(pmc, EVENT_OWN), work_random, SURVEY_ITERATIONS);
    /* Where the instruction event is hidden, a counter has to show life with cycles. */
    if (!pmc->fixed && !survey_count_is_real(EVENT_INSTRUCTIONS, pmc->counted)) {
        pmc->own_event = EVENT_CYCLES;
        pmc->counted = pmc_count(pmc, pmc_select(pmc, EVENT_OWN), work_random, SURVEY_ITERATIONS);
    }
    if (pmc->counted)
        pmc->state = PMC_USABLE;
    pmc_load(pmc, -SURVEY_PATTERN);
    pmc->reaches_top = pmc_read(pmc) > UINT32_MAX;
}

/* Without working global registers the counters are tried as reset left them, which is enabled. */
static void try_global_registers(struct tested_pmu *pmu, uint64_t candidates)
{
    if (!msr_try_read(pmu->control_msr, &pmu->saved_control))
        pmu->refused_msr = pmu->control_msr;
    else if (!msr_try_read(pmu->status_msr, &pmu->saved_status))
        pmu->refused_msr = pmu->status_msr;
    else if (!msr_try_write(pmu->status_clear_msr, candidates))
        pmu->refused_msr = pmu->status_clear_msr;
    if (!pmu->refused_msr && !msr_try_write(pmu->control_msr, pmu->saved_control | candidates))
        pmu->refused_msr = pmu->control_msr;
    if (pmu->refused_msr)
        pmu->features &= ~(HAS_GLOBAL | HAS_STATUS_SET);
}

void tested_pmu_open(struct tested_pmu *pmu)
{
    tested_pmu_enumerate(pmu);
    pmu->saved_cr4 = read_cr4();
    if (tested_pmu_has(pmu, HAS_APIC)) {
        pmu->saved_lvt = apic_read(APIC_LVT_PERFORMANCE);
        apic_write(APIC_LVT_PERFORMANCE, APIC_MASKED | APIC_DELIVER_NMI);
    }
    for (unsigned i = 0; i < pmu->pmc_count; i++) {
        struct pmc *pmc = &pmu->pmcs[i];

        pmc->state = try_registers(pmc);
        if (pmc->fixed && pmc->state != PMC_UNREADABLE)
            pmu->saved_fixed_control = pmc->saved_select;
    }
    if (tested_pmu_has(pmu, HAS_GLOBAL))
        try_global_registers(pmu, tested_pmu_in_state(pmu, PMC_DEAD));
    for (unsigned i = 0; i < pmu->pmc_count; i++)
        if (pmu->pmcs[i].state == PMC_DEAD)
            guard_call(try_counting, &pmu->pmcs[i], NULL);
    pmu->usable = tested_pmu_in_state(pmu, PMC_USABLE);
    if (!pmu->usable)
        return;
    guard_call(withheld_find, pmu, NULL);
    pmu->access = trapping_of_counter(pmc_find(pmu, EVENT_OWN, NULL)->value_msr);
    if (pmu->access == PMU_ACCESS_TRAPPED)
        pmu->features |= HAS_TRAPS;
}

void tested_pmu_reset(const struct tested_pmu *pmu)
{
    write_cr4(pmu->saved_cr4 & ~CR4_PCE);
    if (tested_pmu_has(pmu, HAS_APIC))
        apic_write(APIC_LVT_PERFORMANCE, APIC_MASKED | APIC_DELIVER_NMI);
    if (pmu->usable >> GLOBAL_FIRST_FIXED)
        msr_try_write(IA32_FIXED_CTR_CTRL, pmu->saved_fixed_control);
    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->state != PMC_USABLE)
            continue;
        if (!pmc->fixed)
            msr_try_write(pmc->select_msr, 0);
        msr_try_write(pmc->value_msr, 0);
    }
    if (pmu->usable && tested_pmu_has(pmu, HAS_GLOBAL)) {
        msr_try_write(pmu->control_msr, pmu->saved_control | pmu->usable);
        msr_try_write(pmu->status_clear_msr, pmu->usable);
    }
}

void tested_pmu_close(const struct tested_pmu *pmu)
{
    tested_pmu_reset(pmu);
    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->state < PMC_UNWRITABLE)
            continue;
        msr_try_write(pmc->select_msr, pmc->saved_select);
        if (!pmc->wide_msr || !msr_try_write(pmc->wide_msr, pmc->saved_value))
            msr_try_write(pmc->value_msr, pmc->saved_value);
    }
    if (tested_pmu_has(pmu, HAS_GLOBAL))
        msr_try_write(pmu->control_msr, pmu->saved_control);
    if (tested_pmu_has(pmu, HAS_APIC))
        apic_write(APIC_LVT_PERFORMANCE, pmu->saved_lvt);
    write_cr4(pmu->saved_cr4);
}
