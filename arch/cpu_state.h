/*
 * The registers that ring-0 code can change, and on which the image or the next measurement
 * depends. All of these act on the calling CPU. The vector registers are not among them: see
 * cpu_reset_vector_state().
 */
#ifndef ARCH_CPU_STATE_H
#define ARCH_CPU_STATE_H

#include "arch/apic.h"
#include "arch/cpu.h"

#define CPU_STATE_MAX_MSRS 80

struct cpu_state {
    struct descriptor_pointer idt;
    uint64_t cr0, cr3, cr4, xcr0;
    uint64_t dr0, dr1, dr2, dr3, dr6, dr7;
    struct apic_state apic;
    unsigned msr_count;
    struct saved_msr {
        uint32_t msr;
        uint64_t value;
    } msrs[CPU_STATE_MAX_MSRS];
};

/* Finds out which of the usual MSRs exist, and saves the whole state. */
void cpu_state_create(struct cpu_state *state);

/* Saves one more MSR with it, if that exists. */
void cpu_state_add_msr(struct cpu_state *state, uint32_t msr);

/* Saves the same registers again. */
void cpu_state_save(struct cpu_state *state);

/* Writes only the registers that differ, so the TLB and the caches stay as they are. */
void cpu_state_restore(const struct cpu_state *state);

#endif
