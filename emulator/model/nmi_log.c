/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a guest's handler spends on each PMI that arrives as an NMI. The guest cannot measure that
 * itself, because most handlers stop the counters. Each line of the log has the instructions from
 * entry to IRET, and the RDMSR, WRMSR, RDPMC and APIC accesses among them.
 */
#include "qemu/osdep.h"

#include "hw/i386/apic.h"
#include "qapi/error.h"

#include "pmu.h"

bool nmi_log_open(NmiLog *log, const char *path, Error **errp)
{
    if (!path) {
        return true;
    }
    log->file = fopen(path, "a");
    if (!log->file) {
        error_setg_file_open(errp, errno, path);
        return false;
    }
    setvbuf(log->file, NULL, _IOLBF, 0);
    return true;
}

void nmi_log_follow(Pmu *pmu)
{
    NmiLog *log = &pmu->nmi_log;
    X86CPU *cpu = pmu_cpu(pmu);
    bool in_handler = cpu->env.hflags2 & HF2_NMI_MASK;

    if (!log->file) {
        return;
    }
    if (log->phase == NMI_PENDING && in_handler) {
        log->phase = NMI_HANDLING;
        log->first_instruction = pmu->instructions;
        log->accesses = 0;
    } else if (log->phase == NMI_HANDLING && !in_handler) {
        log->phase = NMI_IDLE;
        fprintf(log->file, "%" PRIu64 " %u\n", pmu->instructions - log->first_instruction,
                log->accesses);
    }
    if (log->phase == NMI_IDLE && (CPU(cpu)->interrupt_request & CPU_INTERRUPT_NMI)) {
        log->phase = NMI_PENDING;
    }
}

void nmi_log_memory_access(Pmu *pmu, uint64_t address)
{
    X86CPU *cpu = pmu_cpu(pmu);
    hwaddr apic = cpu_get_apic_base(cpu->apic_state) & MSR_IA32_APICBASE_BASE;

    if (cpu_get_phys_page_debug(CPU(cpu), ROUND_DOWN(address, TARGET_PAGE_SIZE)) == apic) {
        pmu->nmi_log.accesses++;
    }
}
