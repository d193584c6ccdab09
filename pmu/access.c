#include "internal/access.h"

bool pmu_rdmsr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
    if (pmu->ops.read_msr(pmu->ops.context, msr, value))
        return true;
    pmu->rejected_msr = msr;
    *value = 0;
    return false;
}

bool pmu_wrmsr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
    if (pmu->ops.write_msr(pmu->ops.context, msr, value))
        return true;
    pmu->rejected_msr = msr;
    return false;
}

bool pmu_save_msr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
    if (pmu->saved_count == PMU_MAX_SAVED_MSRS || !pmu_rdmsr(pmu, msr, value))
        return false;
    pmu->saved[pmu->saved_count].msr = msr;
    pmu->saved[pmu->saved_count++].value = *value;
    return true;
}

bool pmu_change_msr(struct pmu *pmu, uint32_t msr, uint64_t set, uint64_t clear)
{
    uint64_t value;

    if (!pmu_save_msr(pmu, msr, &value))
        return false;
    uint64_t wanted = (value | set) & ~clear;
    if (wanted == value)
        return true;
    return pmu_wrmsr(pmu, msr, wanted) && pmu_rdmsr(pmu, msr, &value) &&
           (value & (set | clear)) == set;
}

uint32_t pmu_control_msr(const struct pmu_caps *caps)
{
    return caps->features & PMU_HAS_AMD_REGISTERS ? PMU_MSR_AMD_GLOBAL_CTL
                                                  : PMU_MSR_PERF_GLOBAL_CTRL;
}

uint64_t pmu_control_value(const struct pmu *pmu, uint32_t slots)
{
    return pmu->idle_control | pmu_global_bits(slots);
}

bool pmu_write_control(struct pmu *pmu, uint32_t slots)
{
    return !(pmu->caps.features & PMU_HAS_GLOBAL_CONTROL) ||
           pmu_wrmsr(pmu, pmu_control_msr(&pmu->caps), pmu_control_value(pmu, slots));
}

bool pmu_write_fixed_control(struct pmu *pmu, uint32_t fields)
{
    return pmu_wrmsr(pmu, PMU_MSR_FIXED_CTR_CTRL, pmu->idle_fixed_control | fields);
}

uint64_t pmu_status_bits(const struct pmu_caps *caps, uint32_t slots)
{
    uint64_t bits = pmu_global_bits(slots);
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        return bits | PMU_STATUS_LBR_FROZEN;
    bits |= PMU_STATUS_CONDITION_CHANGED;
    return caps->version >= 4 ? bits | PMU_STATUS_COUNTERS_FROZEN : bits;
}

/* Only bits that are set are written back, since KVM faults on any that it does not implement. */
uint32_t pmu_acknowledge(struct pmu *pmu, uint32_t slots)
{
    bool amd = pmu->caps.features & PMU_HAS_AMD_REGISTERS;
    bool needs_enable = pmu->caps.quirks & PMU_QUIRK_ACK_ENABLED;
    uint64_t status, control;

    if (!(pmu->caps.features & PMU_HAS_GLOBAL_CONTROL))
        return 0;
    pmu_rdmsr(pmu, amd ? PMU_MSR_AMD_GLOBAL_STATUS : PMU_MSR_PERF_GLOBAL_STATUS, &status);
    status &= pmu_status_bits(&pmu->caps, slots);
    if (!status)
        return 0;
    if (needs_enable) {
        pmu_rdmsr(pmu, PMU_MSR_PERF_GLOBAL_CTRL, &control);
        pmu_wrmsr(pmu, PMU_MSR_PERF_GLOBAL_CTRL,
                  (control | status) & ~PMU_STATUS_CONDITION_CHANGED);
    }
    pmu_wrmsr(pmu, amd ? PMU_MSR_AMD_GLOBAL_STATUS_CLR : PMU_MSR_PERF_GLOBAL_OVF_CTRL, status);
    if (needs_enable)
        pmu_wrmsr(pmu, PMU_MSR_PERF_GLOBAL_CTRL, control);
    return pmu_global_slots(status);
}

void pmu_enable_event(struct pmu_pass *pass, unsigned slot, uint64_t select, unsigned rings)
{
    bool user = rings & PMU_RING_USER, kernel = rings & PMU_RING_KERNEL;

    if (slot < PMU_SLOT_FIXED)
        pass->select[slot] =
            select | PMU_SELECT_ENABLE | (user ? PMU_SELECT_USR : 0) | (kernel ? PMU_SELECT_OS : 0);
    else
        pass->fixed_control |=
            pmu_fixed_field(slot, (user ? PMU_FIXED_USR : 0) | (kernel ? PMU_FIXED_OS : 0) |
                                      (select & PMU_SELECT_ANY_THREAD ? PMU_FIXED_ANY_THREAD : 0));
}

void pmu_enable_interrupt(struct pmu_pass *pass, unsigned slot)
{
    if (slot < PMU_SLOT_FIXED)
        pass->select[slot] |= PMU_SELECT_INTERRUPT;
    else
        pass->fixed_control |= pmu_fixed_field(slot, PMU_FIXED_INTERRUPT);
}
