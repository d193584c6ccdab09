/* Workloads whose counts are known, for trying a machine out. */
#ifndef KERNEL_WORKLOAD_BUILTIN_BUILTIN_H
#define KERNEL_WORKLOAD_BUILTIN_BUILTIN_H

#include "kernel/workload/workload.h"

struct builtin {
    const char *name;
    enum {
        AMOUNT_NONE,
        AMOUNT_COUNT,
        AMOUNT_SIZE,
    } amount;
    uint64_t default_amount;
    bool (*set_up)(struct workload *workload, uint64_t amount); /* false: out of memory */
    const char *description;
};

/* Ends with a zeroed one. */
extern const struct builtin builtins[];

/* In any letter case; NULL if there is none. */
const struct builtin *builtin_find(const char *name);

/* The workload's one buffer, zeroed; or NULL. */
void *builtin_map_buffer(const struct workload *workload, uint64_t size);

bool pingpong_set_up(struct workload *workload, uint64_t round_trips);

/* Only a `ret`, on which overhead is measured; and `dec`, `jnz`, at least once. */
void empty(void);
void loop(uint64_t iterations);

#endif
