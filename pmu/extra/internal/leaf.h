/* CPUID, for the drivers that look beyond what the probe has read. */
#ifndef PMU_EXTRA_INTERNAL_LEAF_H
#define PMU_EXTRA_INTERNAL_LEAF_H

#include "../../pmu.h"

/* Its first subleaf. The caller knows that the CPU has it. */
static inline struct pmu_cpuid pmu_leaf(const struct pmu *pmu, uint32_t leaf)
{
    struct pmu_cpuid answer = {0};

    pmu->ops.cpuid(pmu->ops.context, leaf, 0, &answer);
    return answer;
}

#endif
