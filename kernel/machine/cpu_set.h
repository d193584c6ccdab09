#ifndef KERNEL_MACHINE_CPU_SET_H
#define KERNEL_MACHINE_CPU_SET_H

#include "arch/cpu.h"
#include "lib/problem.h"

struct cpu_set {
    uint64_t bits[MAX_CPUS / 64];
};

static inline bool cpu_set_has(const struct cpu_set *set, unsigned cpu)
{
    return set->bits[cpu / 64] & BIT(cpu % 64);
}

static inline void cpu_set_add(struct cpu_set *set, unsigned cpu)
{
    set->bits[cpu / 64] |= BIT(cpu % 64);
}

/* Adds a list such as "0,2-5" of the CPUs below `cpu_count`. */
bool cpu_set_parse(struct cpu_set *set, const char *list, unsigned cpu_count,
                   struct problem *problem);

#endif
