/* Private: the counters that identification adds to what CPUID enumerates, or may take away. */
#ifndef PMU_IDENTIFY_H
#define PMU_IDENTIFY_H

#include "../cpu.h"

#define PMU_ASSUMED_FIXED_SLOTS (PMU_FIXED_BIT(0) | PMU_FIXED_BIT(1) | PMU_FIXED_BIT(2))
#define PMU_HYBRID_EXTRA_SLOTS  (PMU_SLOT_BIT(6) | PMU_SLOT_BIT(7) | PMU_FIXED_BIT(3))
#define PMU_AMD_LEGACY_SLOTS    UINT32_C(0xf)

/* Past ten general counters, Intel's old addresses run into other registers. */
#define PMU_V6_ONLY_SLOTS UINT32_C(0xfc00)

#endif
