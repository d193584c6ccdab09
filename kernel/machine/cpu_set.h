#ifndef KERNEL_MACHINE_CPU_SET_H
#define KERNEL_MACHINE_CPU_SET_H

#include "arch/cpu.h"
#include "lib/problem.h"

struct cpu_set {
    uint64_t bits[MAX_CPUS / 64];
    unsigned count;
};

static inline bool cpu_set_has(const struct cpu_set *set, unsigned cpu)
{
    return set->bits[cpu / 64] & BIT(cpu % 64);
}

static inline void cpu_set_add(struct cpu_set *set, unsigned cpu)
{
    set->count += !cpu_set_has(set, cpu);
    set->bits[cpu / 64] |= BIT(cpu % 64);
}

static inline void cpu_set_remove(struct cpu_set *set, unsigned cpu)
{
    set->count -= cpu_set_has(set, cpu);
    set->bits[cpu / 64] &= ~BIT(cpu % 64);
}

/* Of a set that is not empty. */
static inline unsigned cpu_set_first(const struct cpu_set *set)
{
    unsigned cpu = 0;

    while (!cpu_set_has(set, cpu))
        cpu++;
    return cpu;
}

#define FOR_EACH_CPU(cpu, set)                                                                     \
    for (unsigned(cpu) = 0; (cpu) < MAX_CPUS; (cpu)++)                                             \
        if (cpu_set_has(set, cpu))

/* Adds a list such as "0,2-5" of the CPUs below `cpu_count`. */
bool cpu_set_parse(struct cpu_set *set, const char *list, unsigned cpu_count,
                   struct problem *problem);

/* Whether the machine has this CPU and has started it. */
bool cpu_require(unsigned cpu, struct problem *problem);

/* Adds the CPUs of each list, which must have been started, and with `all` every such CPU. */
bool cpu_set_choose(struct cpu_set *set, const char *const *lists, size_t list_count, bool all,
                    struct problem *problem);

#endif
