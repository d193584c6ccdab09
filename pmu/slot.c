/* Where each slot's registers are, and how wide. */
#include "cpu.h"
#include "registers.h"

unsigned pmu_slot_count(uint32_t slots)
{
    unsigned count = 0;
    for (; slots; slots &= slots - 1)
        count++;
    return count;
}

/* One of a general counter's two registers: its event select, or else its count. */
static uint32_t general_msr(const struct pmu_caps *caps, unsigned number, bool select)
{
    if (caps->features & PMU_HAS_PERFCTR_CORE)
        return (select ? PMU_MSR_AMD_PERF_CTL0 : PMU_MSR_AMD_PERF_CTR0) +
               number * PMU_MSR_AMD_PERF_STRIDE;
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        return (select ? PMU_MSR_AMD_LEGACY_CTL0 : PMU_MSR_AMD_LEGACY_CTR0) + number;
    if (caps->features & PMU_HAS_V6_ADDRESSES)
        return (select ? PMU_MSR_V6_GP0_CFG_A : PMU_MSR_V6_GP0_CTR) + number * PMU_MSR_V6_STRIDE;
    if (select)
        return PMU_MSR_PERFEVTSEL0 + number;
    /* Zhaoxin takes the full width at the old address, and has no alias. */
    if (caps->features & PMU_HAS_FULL_WIDTH_WRITE && caps->vendor != PMU_VENDOR_ZHAOXIN)
        return PMU_MSR_A_PMC0 + number;
    return PMU_MSR_PMC0 + number;
}

uint32_t pmu_select_msr(const struct pmu_caps *caps, unsigned slot)
{
    return slot < PMU_MAX_GENERAL ? general_msr(caps, slot, true) : 0;
}

uint32_t pmu_counter_msr(const struct pmu_caps *caps, unsigned slot)
{
    if (slot < PMU_MAX_GENERAL)
        return general_msr(caps, slot, false);
    if (slot >= PMU_MAX_COUNTERS)
        return slot == PMU_SLOT_TSC ? PMU_MSR_TSC : PMU_MSR_MPERF;
    if (caps->features & PMU_HAS_V6_ADDRESSES)
        return PMU_MSR_V6_FX0_CTR + (slot - PMU_SLOT_FIXED) * PMU_MSR_V6_STRIDE;
    return PMU_MSR_FIXED_CTR0 + (slot - PMU_SLOT_FIXED);
}

uint32_t pmu_rdpmc_index(unsigned slot)
{
    return slot < PMU_MAX_GENERAL ? slot : PMU_RDPMC_FIXED + (slot - PMU_SLOT_FIXED);
}

uint64_t pmu_width_mask(const struct pmu_caps *caps, unsigned slot)
{
    unsigned width = slot < PMU_MAX_GENERAL ? caps->general_width : caps->fixed_width;
    if (slot >= PMU_MAX_COUNTERS || width >= 64)
        return UINT64_MAX;
    return (UINT64_C(1) << width) - 1;
}
