/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The performance interrupt, from an overflow to the local APIC. */
#include "qemu/osdep.h"

#include "hw/i386/apic.h"
#include "qemu/main-loop.h"

#include "pmu.h"

#define LATE_PMI_INSTRUCTIONS 10000

static void send_to_apic(Pmu *pmu)
{
    bool automask = core_is_amd(pmu->core) ? has_defect(pmu, DEFECT_AUTOMASK)
                                           : !has_defect(pmu, DEFECT_NO_AUTOMASK);
    X86CPU *cpu = pmu_cpu(pmu);

    BQL_LOCK_GUARD();
    if (has_defect(pmu, DEFECT_MASK_IGNORED)) {
        cpu_interrupt(CPU(cpu), CPU_INTERRUPT_NMI);
    } else if (cpu->apic_state) {
        apic_deliver_pmi(cpu->apic_state, automask);
    }
}

void pmi_deliver(Pmu *pmu)
{
    CPUState *cpu;

    pmu->late_pmi_at = 0;
    CPU_FOREACH(cpu)
    {
        if (pmu_of(cpu_env(cpu)) == pmu || has_defect(pmu, DEFECT_PMI_SHARED)) {
            send_to_apic(pmu_of(cpu_env(cpu)));
        }
    }
    for (unsigned i = 0; has_defect(pmu, DEFECT_PMI_COUNTS) && i < pmu->running_count; i++) {
        counter_add_silently(pmu->running[i]);
    }
}

static void freeze_on_pmi(Pmu *pmu)
{
    if (pmu->core->version >= 4 || core_is_amd(pmu->core)) {
        pmu->global_status |= STATUS_COUNTERS_FROZEN;
    } else {
        pmu->global_control = 0;
    }
    counters_reprogram(pmu);
}

static bool is_lost(Pmu *pmu)
{
    uint64_t interval = defect_number(pmu, DEFECT_PMI_LOST, 0);

    return has_defect(pmu, DEFECT_NO_PMI) ||
           (interval && ++pmu->defect_state.interrupts % interval == 0) ||
           (has_defect(pmu, DEFECT_PMI_NEEDS_IF) && !(pmu_cpu(pmu)->env.eflags & IF_MASK));
}

void pmi_request(Pmu *pmu)
{
    uint64_t delay = defect_number(pmu, DEFECT_PMI_DELAY,
                                   has_defect(pmu, DEFECT_LATE_PMI) ? LATE_PMI_INSTRUCTIONS : 0);

    if (pmu->settings[SETTING_DEBUGCTL] & DEBUGCTL_FREEZE_ON_PMI) {
        freeze_on_pmi(pmu);
    }
    if (pmu->settings[SETTING_DEBUGCTL] & DEBUGCTL_FREEZE_LBRS) {
        lbr_freeze(pmu);
    }
    if (is_lost(pmu)) {
        return;
    }
    if (!delay) {
        pmi_deliver(pmu);
    } else if (!pmu->late_pmi_at) {
        pmu->late_pmi_at = pmu->instructions + delay;
    }
}
