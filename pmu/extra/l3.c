/* The counters of Zen's L3 (AMD's PPRs, "L3 Cache Performance Monitor Counters"). */
#include "../internal/access.h"
#include "../internal/cores.h"
#include "extra.h"

#define LEAF_AMD_FEATURES      0x80000001u
#define AMD_FEATURES_ECX_L3    (1u << 28)
#define COUNT_MASK             ((UINT64_C(1) << 48) - 1)
#define FAMILY_17H_ALL_SLICES  (UINT64_C(0xf) << 48)
#define FAMILY_17H_ALL_THREADS (UINT64_C(0xff) << 56)
#define ALL_SLICES_AND_CORES   (UINT64_C(3) << 46)
#define BOTH_THREADS           (UINT64_C(3) << 56)

enum {
    COUNTERS = 6
};

static uint32_t select_msr(unsigned counter)
{
    return PMU_MSR_AMD_L3_CTL0 + counter * PMU_MSR_AMD_PERF_STRIDE;
}

static uint32_t count_msr(unsigned counter)
{
    return PMU_MSR_AMD_L3_CTR0 + counter * PMU_MSR_AMD_PERF_STRIDE;
}

uint32_t pmu_l3_counters(struct pmu *pmu)
{
    struct pmu_cpuid features = {0};
    uint32_t found = 0;
    uint64_t value;

    if (PMU_IS_AMONG(&pmu->caps, ZEN1, ZEN6) && !(pmu->flags & PMU_CAUTIOUS))
        pmu->ops.cpuid(pmu->ops.context, LEAF_AMD_FEATURES, 0, &features);
    for (unsigned i = 0; features.ecx & AMD_FEATURES_ECX_L3 && i < COUNTERS; i++)
        if (pmu_rdmsr(pmu, select_msr(i), &value) && !(value & PMU_SELECT_ENABLE) &&
            pmu_wrmsr(pmu, count_msr(i), 1) && pmu_rdmsr(pmu, count_msr(i), &value) &&
            (value & COUNT_MASK) == 1)
            found |= 1u << i;
    return found;
}

static uint64_t with_sources(const struct pmu_caps *caps, uint64_t select)
{
    if (caps->core >= PMU_CORE_ZEN3)
        return select & BOTH_THREADS ? select : select | BOTH_THREADS | ALL_SLICES_AND_CORES;
    if (!(select & FAMILY_17H_ALL_SLICES))
        select |= FAMILY_17H_ALL_SLICES;
    return select & FAMILY_17H_ALL_THREADS ? select : select | FAMILY_17H_ALL_THREADS;
}

bool pmu_l3_start(struct pmu *pmu, unsigned counter, uint64_t select)
{
    return counter < COUNTERS && pmu_wrmsr(pmu, count_msr(counter), 0) &&
           pmu_wrmsr(pmu, select_msr(counter),
                     with_sources(&pmu->caps, select) | PMU_SELECT_ENABLE);
}

bool pmu_l3_stop(struct pmu *pmu, unsigned counter, uint64_t *count)
{
    if (counter >= COUNTERS || !pmu_wrmsr(pmu, select_msr(counter), 0) ||
        !pmu_rdmsr(pmu, count_msr(counter), count))
        return false;
    *count &= COUNT_MASK;
    return true;
}
