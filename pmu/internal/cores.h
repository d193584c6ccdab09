/* From a CPU's signature to its microarchitecture. */
#ifndef PMU_CORES_H
#define PMU_CORES_H

#include "../cpu.h"

/* The cores that a table row is for. */
struct pmu_core_range {
    uint8_t first, last;
};

/* clang-format off */
#define CORES(first, last) {PMU_CORE_##first, PMU_CORE_##last}
#define CORE(only)         CORES(only, only)
/* clang-format on */

PMU_INLINE bool pmu_core_in(const struct pmu_caps *caps, struct pmu_core_range range)
{
    return pmu_core_is_between(caps->core, range.first, range.last);
}

#define PMU_IS_AMONG(caps, first, last) pmu_core_in(caps, (struct pmu_core_range)CORES(first, last))

/* Sets `core`, `core_name` and the core's `quirks` from the signature and leaf 0x1A's EAX. */
void pmu_find_core(struct pmu_caps *caps, uint32_t native_model);

/* Whether this is a P-core model whose leaf 0xA shows only what its E-cores have too. */
bool pmu_is_alder_lake_p_core(const struct pmu_caps *caps);

/* The counters that identification adds to what CPUID enumerates, or that the probe takes away. */
#define PMU_ASSUMED_FIXED_SLOTS (PMU_FIXED_BIT(0) | PMU_FIXED_BIT(1) | PMU_FIXED_BIT(2))
#define PMU_HYBRID_EXTRA_SLOTS  (PMU_SLOT_BIT(6) | PMU_SLOT_BIT(7) | PMU_FIXED_BIT(3))
#define PMU_AMD_LEGACY_SLOTS    UINT32_C(0xf)

/* Past ten general counters, Intel's old addresses run into other registers. */
#define PMU_V6_ONLY_SLOTS UINT32_C(0xfc00)

#endif
