/*
 * The PMU's registers, from Intel's SDM (volumes 3B and 4) and AMD's APM (volume 2). The suite
 * shares no constant with pmu/, so that one misreading cannot pass on both sides.
 */
#ifndef KERNEL_CHECK_REGISTERS_H
#define KERNEL_CHECK_REGISTERS_H

#include "lib/base.h"

#define MSR_SMI_COUNT                0x34
#define IA32_PMC(n)                  (0xc1 + (n))
#define IA32_PERFEVTSEL(n)           (0x186 + (n))
#define IA32_FIXED_CTR(n)            (0x309 + (n))
#define IA32_PERF_METRICS            0x329
#define IA32_PERF_CAPABILITIES       0x345
#define IA32_FIXED_CTR_CTRL          0x38d
#define IA32_PERF_GLOBAL_STATUS      0x38e
#define IA32_PERF_GLOBAL_CTRL        0x38f
#define IA32_PERF_GLOBAL_OVF_CTRL    0x390
#define IA32_PERF_GLOBAL_STATUS_SET  0x391
#define IA32_PERF_GLOBAL_INUSE       0x392
#define IA32_A_PMC(n)                (0x4c1 + (n))
#define IA32_PMC_GP_CTR(n)           (0x1900 + 4 * (n))
#define IA32_PMC_GP_CFG_A(n)         (0x1901 + 4 * (n))
#define IA32_PMC_FX_CTR(n)           (0x1980 + 4 * (n))
#define PERF_CAPABILITIES_FULL_WRITE BIT(13)

#define AMD_LEGACY_COUNTERS     4
#define AMD_LEGACY_CTL(n)       (0xc0010000 + (n))
#define AMD_LEGACY_CTR(n)       (0xc0010004 + (n))
#define AMD_PERF_CTL(n)         (0xc0010200 + 2 * (n))
#define AMD_PERF_CTR(n)         (0xc0010201 + 2 * (n))
#define AMD_GLOBAL_STATUS       0xc0000300
#define AMD_GLOBAL_CTL          0xc0000301
#define AMD_GLOBAL_STATUS_CLEAR 0xc0000302
#define AMD_GLOBAL_STATUS_SET   0xc0000303

#define PERFEVTSEL_EVENT          UINT64_C(0xffff) /* with its unit mask */
#define PERFEVTSEL_USR            BIT(16)
#define PERFEVTSEL_OS             BIT(17)
#define PERFEVTSEL_EDGE           BIT(18)
#define PERFEVTSEL_INT            BIT(20)
#define PERFEVTSEL_EN             BIT(22)
#define PERFEVTSEL_INV            BIT(23)
#define PERFEVTSEL_CMASK(n)       ((uint64_t)(n) << 24)
#define PERFEVTSEL_IN_TX          BIT(32)
#define PERFEVTSEL_IN_TX_CP       BIT(33)
#define PERFEVTSEL_AMD_GUEST_ONLY BIT(40)
#define PERFEVTSEL_AMD_HOST_ONLY  BIT(41)
#define PERFEVTSEL_AMD_HIGH       (UINT64_C(0xf) << 32)
#define PERFEVTSEL_BOTH_RINGS     (PERFEVTSEL_USR | PERFEVTSEL_OS)

/* One counter's field of IA32_FIXED_CTR_CTRL. */
#define FIXED_CTRL_OS       BIT(0)
#define FIXED_CTRL_USR      BIT(1)
#define FIXED_CTRL_PMI      BIT(3)
#define FIXED_CTRL_FIELD    UINT64_C(0xf)
#define FIXED_CTRL_SHIFT(n) (4 * (n))

#define GLOBAL_FIRST_FIXED        32
#define RDPMC_FAST                0x80000000 /* only the Pentium 4 had it */
#define PERF_CAPABILITIES_METRICS BIT(15)
#define GLOBAL_PERF_METRICS       BIT(48)
#define RDPMC_METRICS             BIT(29)
#define RDPMC_FIXED               0x40000000

#endif
