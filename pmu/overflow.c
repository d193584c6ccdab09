/* pmu_overflow() is built for size: here the long steps of overflow.h are called, not inlined. */
#define PMU_PMI_STEP static

#include "overflow.h"
#include "internal/access.h"

/*
 * A handler can reload a counter before that counter's own interrupt arrives. So an interrupt that
 * finds no overflow is still ours while overflows outnumber interrupts. Interrupts that are raised
 * together arrive as one, so at most one for each sampling counter is taken to be due.
 */
uint32_t pmu_pmi_without_overflow(struct pmu_sampler *sampler)
{
    uint64_t overflows = sampler->uncounted;
    unsigned counters = 0;

    PMU_FOR_EACH_SLOT (slot, sampler->pass.slots & PMU_COUNTER_SLOTS) {
        overflows += sampler->counter[slot].overflows;
        counters += sampler->counter[slot].period != 0;
    }
    int64_t awaited = (int64_t)(overflows - sampler->interrupts - sampler->settled);
    if (awaited <= 0 && !sampler->stopping) {
        sampler->not_ours++;
        return PMU_PMI_NOT_OURS;
    }
    int64_t still_awaited = counters ? counters - 1 : 0;
    sampler->settled += awaited > still_awaited ? awaited - still_awaited : 1;
    sampler->late++;
    return PMU_PMI_LATE;
}

static uint64_t read_msr(void *pmu, uint32_t msr)
{
    uint64_t value;
    pmu_rdmsr(pmu, msr, &value);
    return value;
}

static void write_msr(void *pmu, uint32_t msr, uint64_t value)
{
    pmu_wrmsr(pmu, msr, value);
}

static void unmask_pmi(void *context)
{
    const struct pmu *pmu = context;
    pmu->ops.unmask_pmi(pmu->ops.context);
}

uint32_t pmu_overflow(struct pmu_sampler *sampler)
{
    struct pmu_raw_access raw;

    /* An initialiser would become data that a position-independent kernel has to relocate. */
    raw.read_msr = read_msr;
    raw.write_msr = write_msr;
    raw.unmask_pmi = unmask_pmi;
    return pmu_overflow_inline(sampler, &raw, sampler->pmu);
}
