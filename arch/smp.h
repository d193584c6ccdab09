/*
 * The other CPUs. They are parked in HLT until the boot CPU gives them something to do, and the
 * boot CPU halts while it waits, so that whichever CPU measures has the machine to itself.
 */
#ifndef ARCH_SMP_H
#define ARCH_SMP_H

#include "arch/cpu.h"

/* Numbers the CPUs of the MADT, with the caller as 0. Follows apic_init(). */
void smp_enumerate(void);

/* Starts a listed CPU from the boot CPU, with its stacks on the memory node in use. Returns NULL,
 * or why it is left out. */
const char *smp_start(unsigned index);

unsigned smp_cpu_count(void);
uint32_t smp_apic_id(unsigned index);
bool smp_is_online(unsigned index);

/* Another listed CPU that shares the caller's core, or -1. */
int smp_sibling(void);

/* Among the listed CPUs; 1 where CPUID does not tell. */
unsigned smp_package_count(void);

enum smp_scope {
    SMP_CORE,
    SMP_ZEN_L3,
    SMP_PACKAGE,
    SMP_MACHINE,
};

/* Whether a CPU is in the same one as the caller. */
bool smp_shares(unsigned index, enum smp_scope scope);

/* Sends VECTOR_WAKE. */
void smp_wake(unsigned index);

/* Runs `function(argument)` on the calling CPU or on a parked one, and waits. The boot CPU is never
 * parked. */
void smp_call(unsigned index, void (*function)(void *argument), void *argument);

/* The two halves of smp_call() for another CPU, so that the caller can work meanwhile. */
void smp_begin_call(unsigned index, void (*function)(void *argument), void *argument);
void smp_finish_call(unsigned index);

#endif
