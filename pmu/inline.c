/*
 * The headers' inline functions, compiled once and for size: as symbols for callers that are not C
 * or C++, and as the body of pmu_overflow().
 */
#define PMU_EXTERN_INLINE
#define PMU_PMI_STEP static

#include "internal/access.h"
#include "pmu.h"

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
