/* MSR addresses and fields, named as in Intel's SDM and AMD's APM with a prefix. */
#ifndef PMU_REGISTERS_H
#define PMU_REGISTERS_H

#include "ops.h"

#define PMU_MSR_TSC                    0x010u
#define PMU_MSR_SMI_COUNT              0x034u
#define PMU_MSR_PMC0                   0x0c1u
#define PMU_MSR_MPERF                  0x0e7u
#define PMU_MSR_APERF                  0x0e8u
#define PMU_MSR_TSX_FORCE_ABORT        0x10fu
#define PMU_MSR_PERFEVTSEL0            0x186u
#define PMU_MSR_MISC_ENABLE            0x1a0u
#define PMU_MSR_OFFCORE_RSP0           0x1a6u
#define PMU_MSR_OFFCORE_RSP1           0x1a7u
#define PMU_MSR_DEBUGCTL               0x1d9u
#define PMU_MSR_FIXED_CTR0             0x309u
#define PMU_MSR_PERF_METRICS           0x329u
#define PMU_MSR_PERF_CAPABILITIES      0x345u
#define PMU_MSR_FIXED_CTR_CTRL         0x38du
#define PMU_MSR_PERF_GLOBAL_STATUS     0x38eu
#define PMU_MSR_PERF_GLOBAL_CTRL       0x38fu
#define PMU_MSR_PERF_GLOBAL_OVF_CTRL   0x390u
#define PMU_MSR_PERF_GLOBAL_STATUS_SET 0x391u
#define PMU_MSR_PEBS_LD_LAT            0x3f6u
#define PMU_MSR_PEBS_FRONTEND          0x3f7u
#define PMU_MSR_A_PMC0                 0x4c1u
#define PMU_MSR_V6_GP0_CTR             0x1900u
#define PMU_MSR_V6_GP0_CFG_A           0x1901u
#define PMU_MSR_V6_FX0_CTR             0x1980u
#define PMU_MSR_V6_STRIDE              4u

#define PMU_MSR_AMD_GLOBAL_STATUS     0xc0000300u
#define PMU_MSR_AMD_GLOBAL_CTL        0xc0000301u
#define PMU_MSR_AMD_GLOBAL_STATUS_CLR 0xc0000302u
#define PMU_MSR_AMD_LEGACY_CTL0       0xc0010000u
#define PMU_MSR_AMD_LEGACY_CTR0       0xc0010004u
#define PMU_MSR_AMD_PERF_CTL0         0xc0010200u
#define PMU_MSR_AMD_PERF_CTR0         0xc0010201u
#define PMU_MSR_AMD_PERF_STRIDE       2u
#define PMU_MSR_AMD_L3_CTL0           0xc0010230u
#define PMU_MSR_AMD_L3_CTR0           0xc0010231u
#define PMU_MSR_AMD_LS_CFG            0xc0011020u
#define PMU_MSR_AMD_DE_CFG            0xc0011029u

#define PMU_MISC_ENABLE_LIMIT_CPUID   (PMU_ONE << 22)
#define PMU_TSX_FORCE_ABORT_RTM       (PMU_ONE << 0)
#define PMU_DEBUGCTL_FREEZE_ON_PMI    (PMU_ONE << 12)
#define PMU_DEBUGCTL_FREEZE_WHILE_SMM (PMU_ONE << 14)
#define PMU_CAPABILITIES_SMM_FREEZE   (PMU_ONE << 12)
#define PMU_CAPABILITIES_FW_WRITE     (PMU_ONE << 13)
#define PMU_CAPABILITIES_METRICS      (PMU_ONE << 15)
#define PMU_CONTROL_METRICS           (PMU_ONE << 48)
#define PMU_STATUS_LBR_FROZEN         (PMU_ONE << 58)
#define PMU_STATUS_COUNTERS_FROZEN    (PMU_ONE << 59)
#define PMU_STATUS_CONDITION_CHANGED  (PMU_ONE << 63)
#define PMU_LS_CFG_NO_SPEC_LOCK_MAP   (PMU_ONE << 54)
#define PMU_DE_CFG_LFENCE_SERIALIZING (PMU_ONE << 1)

/* A counter's field in IA32_FIXED_CTR_CTRL. The rings are in the opposite order to a select's. */
#define PMU_FIXED_OS         0x1u
#define PMU_FIXED_USR        0x2u
#define PMU_FIXED_ANY_THREAD 0x4u
#define PMU_FIXED_INTERRUPT  0x8u
#define PMU_FIXED_FIELD      0xfu
#define PMU_FIXED_FIELD_BITS 4

#define PMU_RDPMC_FIXED 0x40000000u

/* The odd counter of a Zen pair: its select, and the upper 16 bits of a negative count. */
#define PMU_AMD_MERGE_SELECT   (PMU_ONE * 0xf004000ff)
#define PMU_AMD_MERGE_NEGATIVE (PMU_ONE * 0xffff)

#endif
