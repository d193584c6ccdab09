#include "kernel/measure/counters.h"

#include "arch/apic.h"
#include "arch/guard.h"
#include "arch/smp.h"
#include "kernel/log/log.h"
#include "kernel/machine/settings.h"
#include "pmu/registers.h"

static void run_cpuid(void *context, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *out)
{
    struct cpuid result = cpuid(leaf, subleaf);

    (void)context;
    *out = (struct pmu_cpuid){result.eax, result.ebx, result.ecx, result.edx};
}

static bool read_msr(void *context, uint32_t msr, uint64_t *value)
{
    (void)context;
    return msr_try_read(msr, value);
}

static bool write_msr(void *context, uint32_t msr, uint64_t value)
{
    (void)context;
    return msr_try_write(msr, value);
}

static void unmask_pmi(void *context)
{
    (void)context;
    apic_write(APIC_LVT_PERFORMANCE, apic_read(APIC_LVT_PERFORMANCE) & ~APIC_MASKED);
}

const struct pmu_ops counters_ops = {
    .size = sizeof(counters_ops),
    .cpuid = run_cpuid,
    .read_msr = read_msr,
    .write_msr = write_msr,
    .unmask_pmi = unmask_pmi,
};

void counters_open(struct pmu *pmu, bool take_from_firmware)
{
    pmu_probe(pmu, &counters_ops,
              (take_from_firmware ? PMU_TAKE_FIRMWARE_COUNTERS : 0) |
                  (settings.cautious ? PMU_CAUTIOUS : 0));
}

enum pmu_access counters_access(const struct pmu *pmu)
{
    uint32_t slots = pmu->caps.usable & PMU_COUNTER_SLOTS;

    return slots ? trapping_of_counter(pmu_counter_msr(&pmu->caps, __builtin_ctz(slots)))
                 : PMU_ACCESS_DIRECT;
}

void counters_do_without(struct pmu *pmu)
{
    if (pmu->cause == PMU_CAUSE_NONE)
        return;
    pmu->cause = PMU_CAUSE_NONE;
    pmu->caps.counters = 0;
    pmu->caps.features &= ~PMU_HAS_GLOBAL_CONTROL;
}

enum status counters_require(const struct pmu *pmu)
{
    const char *cause = pmu_cause_text(pmu);

    if (!cause)
        return STATUS_OK;
    if (smp_cpu_count() > 1)
        log_error(STATUS_UNAVAILABLE, "no usable PMU on CPU %u: %s", cpu_current()->index, cause);
    else
        log_error(STATUS_UNAVAILABLE, "no usable PMU: %s", cause);
    log_note("times need no PMU: try `stat -e duration_time`");
    return STATUS_UNAVAILABLE;
}

enum status counters_status(const struct pmu *pmu, enum pmu_result result)
{
    if (result == PMU_OK)
        return STATUS_OK;
    if (result == PMU_ERROR_REJECTED)
        return log_error(STATUS_BAD_REQUEST,
                         "the CPU refused an access to MSR %#x: check the events for bits that it "
                         "does not have",
                         pmu->rejected_msr);
    return log_error(STATUS_UNAVAILABLE, "the counters cannot be set up: %s",
                     pmu_result_text(result));
}

/* The library then treats it as it does a counter that firmware keeps running. The last is the one
 * that the fewest events need. */
bool counters_set_aside_for_work(struct pmu *pmu, struct work_counter *counter)
{
    struct pmu_event event;

    pmu_event_generic(&pmu->caps, PMU_INSTRUCTIONS, PMU_RING_USER, &event);
    uint32_t slots = event.slots & pmu->caps.usable & PMU_GENERAL_SLOTS;

    if (pmu->cause != PMU_CAUSE_NONE || !slots)
        return false;
    unsigned slot = 31 - __builtin_clz(slots);

    pmu->caps.usable &= ~PMU_SLOT_BIT(slot);
    *counter =
        (struct work_counter){pmu_counter_msr(&pmu->caps, slot), BIT(pmu->caps.general_width) - 1};
    if (pmu->caps.features & PMU_HAS_GLOBAL_CONTROL) {
        pmu->idle_control |= BIT(slot);
        pmu_disable(pmu);
    }
    return msr_try_write(pmu_select_msr(&pmu->caps, slot),
                         event.select | PMU_SELECT_USR | PMU_SELECT_ENABLE);
}

void counters_switch(const struct pmu *pmu, const struct pmu_pass *pass, bool on)
{
    struct pmu_gate gate;

    if (pmu->caps.features & PMU_HAS_GLOBAL_CONTROL) {
        pmu_gate_for(pmu, pass, &gate);
        wrmsr(gate.msr, on ? (uint64_t)gate.open_high << 32 | gate.open_low : pmu->idle_control);
        return;
    }
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_GENERAL_SLOTS)
        wrmsr(pmu_select_msr(&pmu->caps, slot),
              pass->select[slot] & (on ? UINT64_MAX : ~PMU_SELECT_ENABLE));
}

void counters_add_to_state(const struct pmu *pmu, struct cpu_state *state)
{
    static const uint32_t intel[] = {PMU_MSR_PERF_GLOBAL_CTRL, PMU_MSR_FIXED_CTR_CTRL,
                                     PMU_MSR_TSX_FORCE_ABORT, 0};
    static const uint32_t amd[] = {PMU_MSR_AMD_GLOBAL_CTL, PMU_MSR_AMD_DE_CFG, PMU_MSR_AMD_LS_CFG,
                                   0};

    PMU_FOR_EACH_SLOT (slot, pmu->caps.counters & PMU_GENERAL_SLOTS)
        cpu_state_add_msr(state, pmu_select_msr(&pmu->caps, slot));
    for (const uint32_t *msr = pmu->caps.features & PMU_HAS_AMD_REGISTERS ? amd : intel; *msr;
         msr++)
        cpu_state_add_msr(state, *msr);
}

void counters_close(struct pmu *pmu)
{
    pmu_restore(pmu);
}
