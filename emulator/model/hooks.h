/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Everything that hooks.patch makes QEMU call, apart from the translator's part (instrument.h).
 * All of it runs on the thread of the CPU concerned.
 */
#ifndef PMU_HOOKS_H
#define PMU_HOOKS_H

#include "cpu.h"
#include "hw/registerfields.h"

/* Answers CPUID as the model does. */
void pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
               uint32_t *ecx, uint32_t *edx);

/*
 * RDMSR and WRMSR of the register in ECX. They return false for a register that is QEMU's to
 * answer, and do not return when the access raises #GP.
 */
bool pmu_rdmsr(CPUX86State *env, uintptr_t return_address);
bool pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t return_address);

/*
 * Each instruction's word for unwinding has QEMU's CC_OP, and above it what has retired before it
 * and is not reported yet. A fault passes that on, with the block's address and the instruction's.
 */
#define UNWIND_CC_OP 0xff
FIELD(UNWIND, INSTRUCTIONS, 8, 6)
FIELD(UNWIND, ACCESSES, 14, 7)
FIELD(UNWIND, KINDS, 21, 43) /* the address of their AccessKinds, in units of PACKING_UNIT */
void pmu_unwind(CPUX86State *env, uint64_t start, uint64_t end, uint64_t word);

uint64_t pmu_rdtsc(CPUX86State *env);

/* The two ends of a halt, during which only the TSC advances. */
void pmu_halt(CPUX86State *env);
void pmu_wake(CPUX86State *env);

#endif
