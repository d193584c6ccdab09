/* Which CPUs and which memory belong together, by ACPI's SRAT and SLIT. */
#ifndef ARCH_NUMA_H
#define ARCH_NUMA_H

#include "arch/cpu.h"
#include "arch/memory.h"

#define NUMA_MAX_RANGES 256

/* A node is an index into `domains`. There are none without a SRAT, or with one that is too large.
 */
struct numa {
    unsigned node_count, cpu_count, range_count;
    uint32_t domains[MAX_NODES]; /* firmware's numbers, which are those that users see */
    struct numa_cpu {
        uint32_t apic_id, node;
    } cpus[MAX_CPUS];
    struct numa_range {
        uint64_t start, size;
        unsigned node;
    } ranges[NUMA_MAX_RANGES];
    uint8_t distances[MAX_NODES][MAX_NODES]; /* 0 where unknown */
};

/* A table that is missing has a size of 0. `found` starts out zeroed. */
void numa_parse(const uint8_t *srat, uint64_t srat_size, const uint8_t *slit, uint64_t slit_size,
                struct numa *found);

/* These give NO_NODE if there is none. */
unsigned numa_node_of_cpu(const struct numa *numa, uint32_t apic_id);
unsigned numa_node_of_domain(const struct numa *numa, uint64_t domain);

/* Of the nodes that have a bit in `candidates`. `from` may be NO_NODE. */
unsigned numa_nearest(const struct numa *numa, unsigned from, uint64_t candidates);

#endif
