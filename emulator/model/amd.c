/* SPDX-License-Identifier: GPL-2.0-or-later */
/* AMD's core counters (APM volume 2, "Performance Monitoring Counters"). */
#include "qemu/osdep.h"

#include "registers.h"

#define PERF_EVT_SEL0               0xc0010000
#define PERF_CTR0                   0xc0010004
#define LEGACY_COUNTERS             4
#define PERF_CTL_EXTENDED0          0xc0010200 /* selectors and counters alternate */
#define L3_CTL0                     0xc0010230 /* likewise */
#define SHARED_COUNTERS_END         0xc001024f /* of the fabric's counters, which are not modelled */
#define RDPMC_FIRST_L3              10
#define PERF_CNTR_GLOBAL_STATUS     0xc0000300
#define PERF_CNTR_GLOBAL_CTL        0xc0000301
#define PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302
#define PERF_CNTR_GLOBAL_STATUS_SET 0xc0000303

#define SELECT_PIN_CONTROL BIT_ULL(19)
#define L3_SELECT_BITS     (0xffff | SELECT_ENABLE | MAKE_64BIT_MASK(42, 22))
#define SELECT_HIGH_EVENT  MAKE_64BIT_MASK(32, 4)

static Register selector(Pmu *pmu, unsigned index)
{
    uint32_t extended_family = extract32(core_leaf(pmu->core, 1, 0).eax, 20, 8);
    uint64_t valid = UINT32_MAX & ~SELECT_ANY_THREAD;

    if (extended_family > 0) { /* family 10h and later */
        valid &= ~SELECT_PIN_CONTROL;
        valid |= SELECT_HIGH_EVENT | SELECT_GUEST_ONLY | SELECT_HOST_ONLY;
    }
    return selector_register(general_counter(pmu, index), valid);
}

static Register counter(Pmu *pmu, unsigned index)
{
    return counter_register(REGISTER_COUNTER, general_counter(pmu, index), UINT64_MAX);
}

static Register extended_register(Pmu *pmu, uint32_t offset)
{
    return only_if(core_leaf(pmu->core, 0x80000001, 0).ecx & CPUID_EXT3_PERFCORE,
                   offset % 2 ? counter(pmu, offset / 2) : selector(pmu, offset / 2));
}

static Register l3_register(Pmu *pmu, uint32_t offset)
{
    Counter *counter = offset / 2 < L3_COUNTERS ? &pmu->l3[offset / 2] : NULL;

    return only_if(core_leaf(pmu->core, 0x80000001, 0).ecx & CPUID_EXT3_PERF_L3,
                   offset % 2 ? counter_register(REGISTER_COUNTER, counter, UINT64_MAX)
                              : selector_register(counter, L3_SELECT_BITS));
}

static Register global_register(Pmu *pmu, uint32_t address)
{
    uint64_t status = counters_present(pmu) | STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN;

    switch (address) {
    case PERF_CNTR_GLOBAL_STATUS:
        return constant_register(pmu->global_status);
    case PERF_CNTR_GLOBAL_CTL:
        return plain_register(&pmu->global_control, counters_present(pmu));
    case PERF_CNTR_GLOBAL_STATUS_CLR:
        return bits_register(REGISTER_CLEAR_BITS, &pmu->global_status, status);
    default:
        return bits_register(REGISTER_SET_BITS, &pmu->global_status, counters_present(pmu));
    }
}

Register amd_register(Pmu *pmu, uint32_t address)
{
    Register found;

    switch (address) {
    case PERF_EVT_SEL0 ... PERF_EVT_SEL0 + LEGACY_COUNTERS - 1:
        found = selector(pmu, address - PERF_EVT_SEL0);
        break;
    case PERF_CTR0 ... PERF_CTR0 + LEGACY_COUNTERS - 1:
        found = counter(pmu, address - PERF_CTR0);
        break;
    case L3_CTL0 ... SHARED_COUNTERS_END:
        found = l3_register(pmu, address - L3_CTL0);
        break;
    case PERF_CTL_EXTENDED0 ... L3_CTL0 - 1:
        found = extended_register(pmu, address - PERF_CTL_EXTENDED0);
        break;
    case PERF_CNTR_GLOBAL_STATUS ... PERF_CNTR_GLOBAL_STATUS_SET:
        found = only_if(pmu->core->version >= 2, global_register(pmu, address));
        break;
    default:
        return (Register){.kind = REGISTER_FOREIGN};
    }
    found.lenient = true;
    return only_if(core_is_amd(pmu->core), found);
}

Counter *amd_rdpmc_counter(Pmu *pmu, uint32_t index)
{
    if (index < RDPMC_FIRST_L3 || index >= RDPMC_FIRST_L3 + L3_COUNTERS) {
        return general_counter(pmu, index);
    }
    return l3_register(pmu, 2 * (index - RDPMC_FIRST_L3) + 1).counter;
}
