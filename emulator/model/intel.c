/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Intel's architectural PMU, versions 1 to 6 (SDM volume 3, "Performance Monitoring"). */
#include "qemu/osdep.h"

#include "registers.h"

#define IA32_PMC0                     0xc1
#define IA32_PERFEVTSEL0              0x186
#define IA32_FIXED_CTR0               0x309
#define IA32_PERF_METRICS             0x329
#define IA32_FIXED_CTR_CTRL           0x38d
#define IA32_PERF_GLOBAL_STATUS       0x38e
#define IA32_PERF_GLOBAL_CTRL         0x38f
#define IA32_PERF_GLOBAL_STATUS_RESET 0x390
#define IA32_PERF_GLOBAL_STATUS_SET   0x391
#define IA32_PERF_GLOBAL_INUSE        0x392
#define IA32_A_PMC0                   0x4c1
#define IA32_PMC_V6_GP0               0x1900
#define IA32_PMC_V6_FX0               0x1980
#define V6_STRIDE                     4
#define LEGACY_ADDRESSES              12
#define CHECKPOINT_COUNTER            2

#define STATUS_TRACE             BIT_ULL(55)
#define STATUS_SGX               BIT_ULL(60)
#define STATUS_UNCORE            BIT_ULL(61)
#define STATUS_CONDITION_CHANGED BIT_ULL(63)
#define INUSE_PMI                BIT_ULL(63)

#define SELECT_SECOND_UNIT_MASK  MAKE_64BIT_MASK(40, 8)
#define CPUID_23_EBX_UNIT_MASK_2 BIT(0)
#define CPUID_23_EBX_EQUAL       BIT(1)
#define RDPMC_FIXED              BIT(30)

static Counter *fixed_counter(Pmu *pmu, uint32_t index)
{
    return index < MAX_FIXED && (pmu->core->fixed & BIT(index)) ? &pmu->fixed[index] : NULL;
}

static uint64_t metrics_bit(const Core *core)
{
    return core->capabilities & CAPABILITY_METRICS ? CONTROL_METRICS : 0;
}

static bool has_any_thread(const Core *core)
{
    return core->version >= 3;
}

static Register control_register(const Pmu *pmu, Register found)
{
    if (has_defect(pmu, DEFECT_NO_RESERVED_GP)) {
        found.lenient = true;
    }
    return found;
}

static Register selector(Pmu *pmu, unsigned index)
{
    uint32_t extensions = core_leaf(pmu->core, 0x23, 0).ebx;
    uint64_t valid = UINT32_MAX;

    if (!has_any_thread(pmu->core)) {
        valid &= ~SELECT_ANY_THREAD;
    }
    if (core_leaf(pmu->core, 7, 0).ebx & CPUID_7_0_EBX_HLE) {
        valid |= SELECT_IN_TX | (index == CHECKPOINT_COUNTER ? SELECT_IN_TX_CP : 0);
    }
    if (pmu->core->capabilities & CAPABILITY_PEBS_BASELINE) {
        valid |= SELECT_ADAPTIVE;
    }
    if (extensions & CPUID_23_EBX_UNIT_MASK_2) {
        valid |= SELECT_SECOND_UNIT_MASK;
    }
    if (extensions & CPUID_23_EBX_EQUAL) {
        valid |= SELECT_EQUAL;
    }
    return control_register(pmu, selector_register(general_counter(pmu, index), valid));
}

static Register full_width_counter(Pmu *pmu, unsigned index)
{
    return counter_register(REGISTER_COUNTER, general_counter(pmu, index),
                            MAKE_64BIT_MASK(0, pmu->core->general_width));
}

static Register legacy_counter(Pmu *pmu, unsigned index)
{
    bool takes_all = pmu->core->dialect == DIALECT_ZHAOXIN;

    return counter_register(takes_all ? REGISTER_COUNTER : REGISTER_COUNTER_LOW,
                            general_counter(pmu, index), UINT64_MAX);
}

static Register fixed_counter_register(Pmu *pmu, unsigned index)
{
    return counter_register(REGISTER_COUNTER, fixed_counter(pmu, index),
                            pmu->core->kvm ? UINT64_MAX
                                           : MAKE_64BIT_MASK(0, pmu->core->fixed_width));
}

static uint64_t valid_fixed_control(const Core *core)
{
    uint64_t each = FIXED_OS | FIXED_USR | FIXED_INT |
                    (has_any_thread(core) ? FIXED_ANY_THREAD : 0) |
                    (core->capabilities & CAPABILITY_PEBS_BASELINE ? FIXED_ADAPTIVE : 0);
    uint64_t valid = 0;

    for (unsigned i = 0; i < MAX_FIXED; i++) {
        if (core->fixed & BIT(i)) {
            valid |= each << 4 * i;
        }
    }
    return valid;
}

static uint64_t valid_status(const Pmu *pmu)
{
    uint64_t valid =
        counters_present(pmu) | metrics_bit(pmu->core) | STATUS_BUFFER | STATUS_CONDITION_CHANGED;

    if (pmu->core->version >= 3) {
        valid |= STATUS_UNCORE;
    }
    if (pmu->core->version >= 4) {
        valid |= STATUS_TRACE | STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN | STATUS_SGX;
    }
    return valid;
}

/* A general counter is in use when its event select is not 0, whether it is enabled or not. */
static uint64_t in_use(const Pmu *pmu)
{
    uint64_t bits = 0;

    for (unsigned i = 0; i < MAX_GENERAL; i++) {
        const Counter *counter = &pmu->general[i];

        bits |= extract64(counter->selector, 0, 8) ? counter->global_bit : 0;
        bits |= counter->selector & SELECT_INT ? INUSE_PMI : 0;
    }
    for (unsigned i = 0; i < MAX_FIXED; i++) {
        unsigned control = extract64(pmu->fixed_control, 4 * i, 4);

        bits |= control & (FIXED_OS | FIXED_USR) ? pmu->fixed[i].global_bit : 0;
        bits |= control & FIXED_INT ? INUSE_PMI : 0;
    }
    return bits;
}

static Register global_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;

    switch (address) {
    case IA32_FIXED_CTR_CTRL:
        return plain_register(&pmu->fixed_control, valid_fixed_control(core));
    case IA32_PERF_GLOBAL_STATUS:
        return constant_register(pmu->global_status);
    case IA32_PERF_GLOBAL_CTRL:
        return plain_register(&pmu->global_control, counters_present(pmu) | metrics_bit(core));
    case IA32_PERF_GLOBAL_STATUS_RESET:
        return bits_register(REGISTER_CLEAR_BITS, &pmu->global_status, valid_status(pmu));
    case IA32_PERF_GLOBAL_STATUS_SET:
        return only_if(core->version >= 4,
                       bits_register(REGISTER_SET_BITS, &pmu->global_status,
                                     valid_status(pmu) & ~STATUS_CONDITION_CHANGED));
    default:
        return only_if(core->version >= 4, constant_register(in_use(pmu)));
    }
}

static Register version_6_register(Pmu *pmu, uint32_t address)
{
    unsigned place = address % V6_STRIDE;

    if (address >= IA32_PMC_V6_FX0) {
        return only_if(place == 0,
                       fixed_counter_register(pmu, (address - IA32_PMC_V6_FX0) / V6_STRIDE));
    }
    unsigned index = (address - IA32_PMC_V6_GP0) / V6_STRIDE;

    return place == 0 ? full_width_counter(pmu, index) : only_if(place == 1, selector(pmu, index));
}

static Register find_register(Pmu *pmu, uint32_t address)
{
    const Core *core = pmu->core;

    switch (address) {
    case IA32_PMC0 ... IA32_PMC0 + LEGACY_ADDRESSES - 1:
        return legacy_counter(pmu, address - IA32_PMC0);
    case IA32_PERFEVTSEL0 ... IA32_PERFEVTSEL0 + LEGACY_ADDRESSES - 1:
        return selector(pmu, address - IA32_PERFEVTSEL0);
    case IA32_A_PMC0 ... IA32_A_PMC0 + LEGACY_ADDRESSES - 1:
        return only_if(core->capabilities & CAPABILITY_FULL_WIDTH,
                       full_width_counter(pmu, address - IA32_A_PMC0));
    case IA32_FIXED_CTR0 ... IA32_FIXED_CTR0 + MAX_FIXED - 1:
        return fixed_counter_register(pmu, address - IA32_FIXED_CTR0);
    case IA32_PERF_METRICS:
        return only_if(metrics_bit(core),
                       (Register){.kind = REGISTER_METRICS, .valid = UINT64_MAX});
    case IA32_FIXED_CTR_CTRL ... IA32_PERF_GLOBAL_INUSE:
        return only_if(core->version >= 2, control_register(pmu, global_register(pmu, address)));
    case IA32_PMC_V6_GP0 ... IA32_PMC_V6_FX0 + V6_STRIDE *MAX_FIXED - 1:
        return only_if(core->version >= 6, version_6_register(pmu, address));
    default:
        return (Register){.kind = REGISTER_FOREIGN};
    }
}

Register intel_register(Pmu *pmu, uint32_t address)
{
    Register found = find_register(pmu, address);

    return only_if(found.kind == REGISTER_FOREIGN || !core_is_amd(pmu->core), found);
}

Counter *intel_rdpmc_counter(Pmu *pmu, uint32_t index)
{
    return index & RDPMC_FIXED ? fixed_counter(pmu, index & ~RDPMC_FIXED)
                               : general_counter(pmu, index);
}
