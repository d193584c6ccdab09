#include "kernel/machine/nodes.h"

#include "arch/acpi.h"
#include "arch/smp.h"
#include "kernel/log/log.h"
#include "lib/format.h"
#include "lib/number.h"

/* Less would not hold a workload's stack and tables. */
#define LEAST_USEFUL_MEMORY (8 * MIB)

static uint64_t nodes_with_memory;

/* Firmware may list a node's memory in adjacent pieces, and a map joins those. */
static void give_memory(unsigned node)
{
    static struct memory_map map;

    map.count = 0;
    for (const struct numa_range *range = acpi.numa.ranges;
         range < acpi.numa.ranges + acpi.numa.range_count; range++)
        if (range->node == node)
            memory_map_add(&map, range->start, range->size);
    for (unsigned i = 0; i < map.count; i++)
        memory_give_to_node(node, map.ranges[i]);
}

void nodes_init(void)
{
    uint64_t described = 0;

    for (unsigned node = 0; node < acpi.numa.node_count; node++) {
        give_memory(node);
        described += memory_of_node(node);
        if (memory_of_node(node) >= LEAST_USEFUL_MEMORY)
            nodes_with_memory |= BIT(node);
    }
    /* A table that leaves out most of the memory is not to be believed. */
    if (memory_of_node(NO_NODE) > described) {
        nodes_with_memory = 0;
        acpi.numa.node_count = acpi.numa.cpu_count = 0;
    }
    if (nodes_count() > 1)
        log_set_memory_advice("take a larger NUMA node's memory (--memory-node)");
    memory_use_node(numa_nearest(&acpi.numa, NO_NODE, nodes_with_memory));
}

unsigned nodes_count(void)
{
    return acpi.numa.node_count;
}

uint32_t node_number(unsigned node)
{
    return acpi.numa.domains[node];
}

unsigned node_of_cpu(unsigned cpu)
{
    return numa_node_of_cpu(&acpi.numa, smp_apic_id(cpu));
}

unsigned node_for_memory_of(unsigned cpu)
{
    return numa_nearest(&acpi.numa, node_of_cpu(cpu), nodes_with_memory);
}

bool node_parse(const char *number, unsigned *node, struct problem *problem)
{
    char known[128] = "";
    uint64_t domain;

    if (!nodes_with_memory)
        return problem_set(problem, "--memory-node needs NUMA nodes, and this machine's firmware "
                                    "describes none");
    *node = parse_count(number, &domain) ? numa_node_of_domain(&acpi.numa, domain) : NO_NODE;
    if (*node != NO_NODE && nodes_with_memory & BIT(*node))
        return true;
    for (unsigned each = 0; each < nodes_count(); each++)
        if (nodes_with_memory & BIT(each))
            format_append(known, sizeof(known), "%s%u", *known ? ", " : "", node_number(each));
    return problem_set(problem, "--memory-node takes a node that has memory (%s), not '%.60s'",
                       known, number);
}
