/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MSRs that measuring software uses beside the counters, each on the CPUs that have it. */
#include "qemu/osdep.h"

#include "registers.h"

#define IA32_TIME_STAMP_COUNTER 0x10
#define INTEL_SMI_COUNT         0x34
#define IA32_PRED_CMD           0x49
#define IA32_MPERF              0xe7
#define IA32_APERF              0xe8
#define INTEL_TSX_FORCE_ABORT   0x10f
#define IA32_MISC_ENABLE        0x1a0
#define INTEL_PREFETCH_CONTROL  0x1a4
#define INTEL_OFFCORE_RSP_0     0x1a6
#define INTEL_OFFCORE_RSP_1     0x1a7
#define IA32_DEBUGCTL           0x1d9
#define IA32_PERF_CAPABILITIES  0x345
#define INTEL_PEBS_LD_LAT       0x3f6
#define INTEL_PEBS_FRONTEND     0x3f7
#define AMD_MPERF_READ_ONLY     0xc00000e7
#define AMD_APERF_READ_ONLY     0xc00000e8
#define AMD_PREFETCH_CONTROL    0xc0000108
#define AMD_HWCR                0xc0010015
#define AMD_DE_CFG              0xc0011029

#define CPUID_6_ECX_APERF_MPERF     BIT(0)
#define CPUID_7_EDX_TSX_FORCE_ABORT BIT(13)
#define CPUID_8000_0022_EAX_FREEZE  BIT(2)
#define PRED_CMD_IBPB               BIT(0)
#define DEBUGCTL_BRANCH_BITS        0x3
#define DEBUGCTL_INTEL_BITS         0xafc3 /* all but the two freeze bits */
#define MISC_ENABLE_PMU_AVAILABLE   BIT_ULL(7)
#define MISC_ENABLE_NO_BTS          BIT_ULL(11)
#define MISC_ENABLE_NO_PEBS         BIT_ULL(12)
#define MISC_ENABLE_SPEEDSTEP       BIT_ULL(16)
#define HWCR_TSC_AT_P0              BIT_ULL(24)

/* Firmware that lets its SMIs into the counts is the case to stage, so the defect hides this. */
static uint64_t capabilities(const Pmu *pmu)
{
    return pmu->core->capabilities & ~(has_defect(pmu, DEFECT_SMI) ? CAPABILITY_SMM_FREEZE : 0);
}

static uint64_t valid_debugctl(const Pmu *pmu)
{
    const Core *core = pmu->core;

    if (core_is_amd(core) && core_leaf(core, 0x80000022, 0).eax & CPUID_8000_0022_EAX_FREEZE) {
        return DEBUGCTL_BRANCH_BITS | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_ON_PMI;
    }
    if (core_is_amd(core) || core->kvm) {
        return DEBUGCTL_BRANCH_BITS;
    }
    return DEBUGCTL_INTEL_BITS | (core->version >= 2 ? DEBUGCTL_FREEZE_ON_PMI : 0) |
           (capabilities(pmu) & CAPABILITY_SMM_FREEZE ? DEBUGCTL_FREEZE_IN_SMM : 0);
}

static Register misc_enable(Pmu *pmu)
{
    uint64_t *value = &pmu_cpu(pmu)->env.msr_ia32_misc_enable;

    /* These are read-only, so they come back whatever was written. */
    *value |= MISC_ENABLE_NO_BTS;
    *value = deposit64(*value, ctz64(MISC_ENABLE_NO_PEBS), 1, !pebs_exists(pmu->core));
    *value = deposit64(*value, ctz64(MISC_ENABLE_PMU_AVAILABLE), 1, pmu->core->general != 0);
    if (core_leaf(pmu->core, 1, 0).ecx & CPUID_EXT_EST) {
        *value |= MISC_ENABLE_SPEEDSTEP;
    }
    return plain_register(value, UINT64_MAX);
}

static Register setting(Pmu *pmu, bool exists, Setting which)
{
    return only_if(exists && !pmu->core->kvm, plain_register(&pmu->settings[which], UINT64_MAX));
}

static Register register_of_facility(Pmu *pmu, uint32_t address)
{
    static Register (*const facilities[])(Pmu *, uint32_t) = {pebs_register, ibs_register,
                                                              lbr_register, energy_register};
    Register found = {.kind = REGISTER_FOREIGN};

    for (size_t i = 0; i < ARRAY_SIZE(facilities) && found.kind == REGISTER_FOREIGN; i++) {
        found = facilities[i](pmu, address);
    }
    return found;
}

Register related_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;
    bool since_nehalem = core->dialect >= DIALECT_NEHALEM && core->dialect <= DIALECT_GRACEMONT;
    bool is_zen = core->dialect >= DIALECT_ZEN;
    bool has_aperf = core_leaf(core, 6, 0).ecx & CPUID_6_ECX_APERF_MPERF;

    switch (address) {
    case IA32_TIME_STAMP_COUNTER:
        return plain_register(&pmu->tsc, UINT64_MAX);
    case IA32_MPERF:
        return only_if(has_aperf, plain_register(&pmu->mperf, UINT64_MAX));
    case IA32_APERF:
        return only_if(has_aperf, plain_register(&pmu->aperf, UINT64_MAX));
    case AMD_MPERF_READ_ONLY:
        return only_if(has_aperf && is_zen, constant_register(pmu->mperf));
    case AMD_APERF_READ_ONLY:
        return only_if(has_aperf && is_zen, constant_register(pmu->aperf));
    case INTEL_SMI_COUNT:
        return only_if(since_nehalem, constant_register(pmu_cpu(pmu)->env.msr_smi_count));
    case IA32_PRED_CMD:
        return only_if(core_leaf(core, 7, 0).edx & CPUID_7_0_EDX_SPEC_CTRL ||
                           core_leaf(core, 0x80000008, 0).ebx & CPUID_8000_0008_EBX_IBPB,
                       (Register){.kind = REGISTER_PREDICTION_BARRIER, .valid = PRED_CMD_IBPB});
    case IA32_MISC_ENABLE:
        return only_if(!core_is_amd(core), misc_enable(pmu));
    case IA32_DEBUGCTL:
        return plain_register(&pmu->settings[SETTING_DEBUGCTL], valid_debugctl(pmu));
    case IA32_PERF_CAPABILITIES:
        return only_if(core_leaf(core, 1, 0).ecx & CPUID_EXT_PDCM,
                       constant_register(capabilities(pmu)));
    case INTEL_TSX_FORCE_ABORT:
        return setting(pmu, core_leaf(core, 7, 0).edx & CPUID_7_EDX_TSX_FORCE_ABORT,
                       SETTING_TSX_FORCE_ABORT);
    case INTEL_PREFETCH_CONTROL:
        return setting(pmu, since_nehalem, SETTING_PREFETCH);
    case INTEL_OFFCORE_RSP_0:
        return setting(pmu, since_nehalem, SETTING_OFFCORE_0);
    case INTEL_OFFCORE_RSP_1:
        return setting(pmu, since_nehalem, SETTING_OFFCORE_1);
    case INTEL_PEBS_LD_LAT:
        return setting(pmu, since_nehalem, SETTING_LOAD_LATENCY);
    case INTEL_PEBS_FRONTEND:
        return setting(pmu, since_nehalem && core->version >= 4, SETTING_FRONT_END);
    case AMD_PREFETCH_CONTROL:
        return setting(pmu, core->dialect == DIALECT_ZEN4, SETTING_PREFETCH);
    case AMD_HWCR:
        pmu->settings[SETTING_HARDWARE_CONFIG] |= HWCR_TSC_AT_P0; /* read-only */
        return setting(pmu, core_is_amd(core), SETTING_HARDWARE_CONFIG);
    case AMD_DE_CFG:
        return setting(pmu, core_is_amd(core) && extract32(core_leaf(core, 1, 0).eax, 20, 8) > 0,
                       SETTING_DECODE_CONFIG);
    default:
        return register_of_facility(pmu, address);
    }
}
