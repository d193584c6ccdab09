#include "kernel/measure/noise.h"

#include "arch/smp.h"
#include "kernel/workload/team.h"

static enum sibling find_sibling(const struct pmu *pmu, const struct thread *thread)
{
    int sibling = smp_sibling();

    if (pmu->caps.hypervisor)
        return SIBLING_UNKNOWN;
    if (sibling < 0)
        return SIBLING_NONE;
    FOR_EACH_TEAMMATE (each, thread->lead)
        if (each->cpu == (unsigned)sibling)
            return SIBLING_RUNNING;
    return smp_is_online(sibling) ? SIBLING_PARKED : SIBLING_UNKNOWN;
}

static uint64_t interrupts_taken(void)
{
    const struct cpu *cpu = cpu_current();

    return cpu->unclaimed_nmis + cpu->unclaimed_interrupts;
}

void noise_begin_run(struct noise *noise, const struct pmu *pmu, const struct thread *thread)
{
    if (!noise->runs) {
        noise->sibling = find_sibling(pmu, thread);
        noise->conditions = conditions_now();
        noise->smm_excluded = pmu->frozen_in_smm;
    }
    noise->latest = (struct disturbance){0};
    noise->interrupts_before = interrupts_taken();
    pmu_read_noise(pmu, &noise->before);
}

void noise_end_run(struct noise *noise, const struct pmu *pmu)
{
    struct pmu_noise after;

    pmu_read_noise(pmu, &after);
    uint32_t smis = after.smi_count - noise->before.smi_count;
    uint64_t interrupts = interrupts_taken() - noise->interrupts_before;

    noise->runs++;
    noise->has_smi_count = after.has_smi_count;
    noise->smis += smis;
    noise->interrupts += interrupts;
    noise->latest.smi = smis;
    noise->latest.interrupt = interrupts;
    noise->disturbed_runs += smis || interrupts;
    if (after.has_aperf_mperf) {
        noise->aperf += after.aperf - noise->before.aperf;
        noise->mperf += after.mperf - noise->before.mperf;
    }
}
