/* Offsets are those of the ACPI specification, sections 5.2.16 and 5.2.17. */
#include "arch/numa.h"

#include "arch/acpi_table.h"

#define TABLE_REVISION 8

#define SRAT_ENTRIES 48
#define SRAT_APIC    0
#define SRAT_MEMORY  1
#define SRAT_X2APIC  2
#define SRAT_ENABLED 1

#define SLIT_COUNT     36
#define SLIT_DISTANCES 44

unsigned numa_node_of_domain(const struct numa *numa, uint64_t domain)
{
    for (unsigned node = 0; node < numa->node_count; node++)
        if (numa->domains[node] == domain)
            return node;
    return NO_NODE;
}

unsigned numa_node_of_cpu(const struct numa *numa, uint32_t apic_id)
{
    for (unsigned i = 0; i < numa->cpu_count; i++)
        if (numa->cpus[i].apic_id == apic_id)
            return numa->cpus[i].node;
    return NO_NODE;
}

static unsigned add_node(struct numa *found, uint32_t domain)
{
    if (numa_node_of_domain(found, domain) == NO_NODE && found->node_count < MAX_NODES)
        found->domains[found->node_count++] = domain;
    return numa_node_of_domain(found, domain);
}

static bool add_cpu(struct numa *found, uint32_t domain, uint32_t apic_id)
{
    unsigned node = add_node(found, domain);

    if (node != NO_NODE && found->cpu_count < MAX_CPUS)
        found->cpus[found->cpu_count++] = (struct numa_cpu){apic_id, node};
    return node != NO_NODE;
}

static bool add_memory(struct numa *found, uint32_t domain, uint64_t start, uint64_t size)
{
    unsigned node = add_node(found, domain);

    if (node == NO_NODE || found->range_count == NUMA_MAX_RANGES)
        return false;
    found->ranges[found->range_count++] = (struct numa_range){start, size, node};
    return true;
}

/* False if there is no room for it. */
static bool read_entry(struct table entry, uint32_t domain_mask, struct numa *found)
{
    uint64_t type = field(entry, 0, 1);

    if (type == SRAT_APIC && field(entry, 4, 4) & SRAT_ENABLED)
        return add_cpu(found, (field(entry, 2, 1) | field(entry, 9, 3) << 8) & domain_mask,
                       field(entry, 3, 1));
    if (type == SRAT_X2APIC && field(entry, 12, 4) & SRAT_ENABLED)
        return add_cpu(found, field(entry, 4, 4), field(entry, 8, 4));
    if (type == SRAT_MEMORY && field(entry, 28, 4) & SRAT_ENABLED)
        return add_memory(found, field(entry, 2, 4) & domain_mask, field(entry, 8, 8),
                          field(entry, 16, 8));
    return true;
}

static void read_slit(struct table slit, struct numa *found)
{
    uint64_t count = min_u64(field(slit, SLIT_COUNT, 8), UINT16_MAX);

    for (unsigned from = 0; from < found->node_count; from++)
        for (unsigned to = 0; to < found->node_count; to++)
            if (found->domains[from] < count && found->domains[to] < count)
                found->distances[from][to] = field(
                    slit, SLIT_DISTANCES + found->domains[from] * count + found->domains[to], 1);
}

void numa_parse(const uint8_t *srat, uint64_t srat_size, const uint8_t *slit, uint64_t slit_size,
                struct numa *found)
{
    struct table table = {srat, srat_size}, entry;
    /* The first revision has 8 bits for a domain, and firmware leaves rubbish above them. */
    uint32_t domain_mask = field(table, TABLE_REVISION, 1) >= 2 ? UINT32_MAX : UINT8_MAX;

    for (uint64_t at = SRAT_ENTRIES; (entry = next_entry(table, &at)).size;) {
        if (!read_entry(entry, domain_mask, found)) {
            found->node_count = found->cpu_count = found->range_count = 0;
            return;
        }
    }
    read_slit((struct table){slit, slit_size}, found);
}

unsigned numa_nearest(const struct numa *numa, unsigned from, uint64_t candidates)
{
    unsigned nearest = NO_NODE;

    if (from != NO_NODE && candidates & BIT(from))
        return from;
    for (unsigned node = 0; node < numa->node_count; node++)
        if (candidates & BIT(node) &&
            (nearest == NO_NODE ||
             (from != NO_NODE && numa->distances[from][node] < numa->distances[from][nearest])))
            nearest = node;
    return nearest;
}
