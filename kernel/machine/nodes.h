/* The machine's NUMA nodes. Where firmware describes none, everything is on NO_NODE. */
#ifndef KERNEL_MACHINE_NODES_H
#define KERNEL_MACHINE_NODES_H

#include "arch/memory.h"
#include "lib/problem.h"

/* Shares the free memory out. Follows acpi_parse(), and no scratch memory may be in use. */
void nodes_init(void);

unsigned nodes_count(void);

/* What users call it. */
uint32_t node_number(unsigned node);

unsigned node_of_cpu(unsigned cpu);

/* The CPU's own node or, if that has no memory, the nearest that has. */
unsigned node_for_memory_of(unsigned cpu);

/* The value of --memory-node. */
bool node_parse(const char *number, unsigned *node, struct problem *problem);

#endif
