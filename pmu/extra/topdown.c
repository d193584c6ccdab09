/* IA32_PERF_METRICS (SDM volume 3, "Topdown Microarchitecture Analysis"). */
#include "../internal/access.h"
#include "../internal/cores.h"
#include "extra.h"

enum {
    WHOLE = 0xff,
    FIELD_BITS = 8,
};

/* A hybrid part may enumerate only what all its cores have. */
static bool is_enumerated(struct pmu *pmu)
{
    uint64_t capabilities;

    if (pmu_is_alder_lake_p_core(&pmu->caps) && !pmu->caps.hypervisor)
        return !(pmu->flags & PMU_CAUTIOUS);
    return pmu->caps.features & PMU_HAS_CAPABILITIES_MSR &&
           pmu_rdmsr(pmu, PMU_MSR_PERF_CAPABILITIES, &capabilities) &&
           capabilities & PMU_CAPABILITIES_METRICS;
}

unsigned pmu_topdown_enable(struct pmu *pmu)
{
    uint64_t control = pmu->idle_control | PMU_CONTROL_METRICS, kept;

    if (!(pmu->caps.usable & PMU_SLOT_BIT(PMU_TOPDOWN_SLOT)) || !is_enumerated(pmu) ||
        !pmu_topdown_clear(pmu) || !pmu_wrmsr(pmu, PMU_MSR_PERF_GLOBAL_CTRL, control) ||
        !pmu_rdmsr(pmu, PMU_MSR_PERF_GLOBAL_CTRL, &kept) || !(kept & PMU_CONTROL_METRICS))
        return 0;
    pmu->idle_control = control;
    return PMU_IS_AMONG(&pmu->caps, GOLDEN_COVE, COYOTE_COVE) ? PMU_TOPDOWN_FIELDS
                                                              : PMU_TOPDOWN_HEAVY_OPERATIONS;
}

bool pmu_topdown_clear(struct pmu *pmu)
{
    return pmu_wrmsr(pmu, PMU_MSR_PERF_METRICS, 0);
}

bool pmu_topdown_read(struct pmu *pmu, enum pmu_topdown_field field,
                      const struct pmu_counts *counts, uint64_t *slots)
{
    uint64_t fractions;
    bool was_read = pmu_rdmsr(pmu, PMU_MSR_PERF_METRICS, &fractions);
    uint64_t product = counts->value[PMU_TOPDOWN_SLOT] * (fractions >> field * FIELD_BITS & WHOLE);

    /* 1/255 is 1/256 + 1/256^2 + ..., and i386 has no division of 64 bits. */
    for (*slots = 0; product > WHOLE; product = (product >> FIELD_BITS) + (product & WHOLE))
        *slots += product >> FIELD_BITS;
    *slots += product == WHOLE;
    return was_read;
}
