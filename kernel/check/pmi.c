#include "kernel/check/pmi.h"

#define LINGER_ITERATIONS 30000

static bool service(struct pmi_watch *watch, unsigned slot)
{
    const struct pmc *pmc = watch->armed[slot];

    if (!pmc)
        return false;
    uint64_t value = pmc_read(pmc);

    if (!pmc_value_wrapped(value))
        return false;
    if (watch->overflows < PMI_MAX_SKIDS)
        watch->skids[watch->overflows] = value;
    if (watch->reloads) {
        watch->reloads--;
        pmc_load(pmc, -PMC_PERIOD);
    } else {
        pmc_stop(pmc);
        watch->armed[slot] = NULL;
    }
    if (tested_pmu_has(pmc->pmu, HAS_GLOBAL)) {
        if (!watch->overflows)
            watch->first.status = pmc_overflow_status(pmc->pmu);
        wrmsr(pmc->pmu->status_clear_msr, pmc->bit);
    }
    watch->overflows++;
    return true;
}

static bool on_interrupt(void *context, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct pmi_watch *watch = context;
    bool explained = false;

    (void)rbp;
    if (watch->interrupts++ == 0) {
        watch->first.lvt = apic_read(APIC_LVT_PERFORMANCE);
        watch->first.rip = frame->rip;
        watch->first.cs = frame->cs;
    }
    for (unsigned slot = 0; slot < PMI_MAX_ARMED; slot++)
        explained |= service(watch, slot);
    watch->unexplained += !explained;
    /* Last, because unmasking before the status is clear gives Haswell spurious NMIs. */
    if (!watch->leaves_lvt)
        apic_write(APIC_LVT_PERFORMANCE, watch->lvt);
    if (!(watch->lvt & APIC_DELIVER_NMI))
        apic_end_of_interrupt();
    return true;
}

void pmi_watch(struct pmi_watch *watch, uint32_t lvt)
{
    *watch = (struct pmi_watch){.lvt = lvt};
    traps_set_fast_handler(lvt & APIC_DELIVER_NMI ? VECTOR_NMI : VECTOR_PMI, on_interrupt, watch);
    apic_write(APIC_LVT_PERFORMANCE, lvt);
}

void pmi_unwatch(void)
{
    traps_set_fast_handler(VECTOR_NMI, NULL, NULL);
    traps_set_fast_handler(VECTOR_PMI, NULL, NULL);
}

void pmi_arm(struct pmi_watch *watch, const struct pmc *pmc, uint64_t select, uint64_t period)
{
    pmc_load(pmc, -period);
    watch->armed[watch->armed[0] && watch->armed[0] != pmc] = pmc;
    pmc_start(pmc, select);
}

bool pmi_await(struct pmi_watch *watch, uint64_t overflows)
{
    for (uint64_t seen; (seen = watch->overflows) < overflows;)
        if (!work_wait(&watch->overflows, seen, PMI_AWAIT_SPINS))
            return false;
    return true;
}

void pmi_linger(void)
{
    work_loop(LINGER_ITERATIONS);
}

void pmi_provoke(struct pmi_watch *watch, const struct pmc *pmc, uint64_t select, bool wanted)
{
    uint64_t before = watch->overflows;

    pmi_arm(watch, pmc, select, PMC_PERIOD);
    /* A plain loop would not move the counters of bad speculation and front-end stalls. */
    work_random(4 * PMC_PERIOD);
    if (wanted)
        pmi_await(watch, before + 1);
    pmi_linger();
    pmc_stop(pmc);
}
