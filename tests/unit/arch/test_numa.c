/* Offsets are those of the ACPI specification, sections 5.2.16 and 5.2.17. */
#include "tests/unit/physical.h"

#include "arch/numa.h"

#define SLIT 0x80000

static struct numa found;
static uint64_t size;

static void begin(unsigned revision)
{
    poke(8, 1, revision);
    size = 48;
}

static uint64_t add_entry(unsigned type, unsigned length)
{
    poke(size, 2, length << 8 | type);
    size += length;
    return size - length;
}

static void add_cpu(uint32_t domain, uint8_t apic_id, uint32_t flags)
{
    uint64_t at = add_entry(0, 16);

    poke(at + 2, 2, apic_id << 8 | (domain & 0xff));
    poke(at + 4, 4, flags);
    poke(at + 9, 3, domain >> 8);
}

static void add_memory(uint32_t domain, uint64_t start, uint32_t flags)
{
    uint64_t at = add_entry(1, 40);

    poke(at + 2, 4, domain);
    poke(at + 8, 8, start);
    poke(at + 16, 8, GIB);
    poke(at + 28, 4, flags);
}

static void parse(uint64_t slit_size)
{
    memset(&found, 0, sizeof(found));
    numa_parse(physical, size, physical + SLIT, slit_size, &found);
}

TEST(enabled_entries_of_each_kind_are_read)
{
    begin(3);
    add_cpu(0x10203, 6, 1);
    add_cpu(9, 7, 0);
    add_memory(9, 0, 0);
    add_memory(4, 64 * GIB, 3);

    uint64_t x2apic = add_entry(2, 24);

    poke(x2apic + 4, 4, 4);
    poke(x2apic + 8, 4, 0x1234);
    poke(x2apic + 12, 4, 1);
    parse(0);
    assert_true(found.node_count == 2 && found.range_count == 1);
    assert_int_equal(found.domains[numa_node_of_cpu(&found, 6)], 0x10203);
    assert_int_equal(numa_node_of_cpu(&found, 7), NO_NODE);
    assert_int_equal(numa_node_of_cpu(&found, 0x1234), found.ranges[0].node);
    assert_true(found.ranges[0].start == 64 * GIB && found.ranges[0].size == GIB);
}

TEST(the_first_revision_has_only_eight_bits_for_a_domain)
{
    begin(1);
    add_cpu(0xdead01, 0, 1);
    add_memory(0xbeef0001, 0, 1);
    parse(0);
    assert_true(found.node_count == 1 && found.domains[0] == 1);
}

TEST(too_many_nodes_are_none)
{
    begin(3);
    for (unsigned domain = 0; domain <= MAX_NODES; domain++)
        add_memory(domain, domain * GIB, 1);
    parse(0);
    assert_true(found.node_count == 0 && found.range_count == 0);
}

TEST(no_candidate_is_nearer_than_the_nearest)
{
    enum {
        COUNT = 8
    };

    begin(3);
    for (unsigned domain = COUNT; domain-- > 0;)
        add_memory(domain, domain * GIB, 1);
    poke(SLIT + 36, 8, COUNT);
    for (int round = 0; round < 200; round++) {
        uint64_t candidates = 1 + random_below(BIT(COUNT) - 1), from = random_below(COUNT);

        for (unsigned i = 0; i < COUNT * COUNT; i++)
            poke(SLIT + 44 + i, 1, i % (COUNT + 1) ? 11 + random_below(200) : 10);
        parse(44 + COUNT * COUNT);

        const uint8_t *row = physical + SLIT + 44 + (size_t)found.domains[from] * COUNT;
        unsigned nearest = numa_nearest(&found, from, candidates);

        assert_true(candidates & BIT(nearest));
        for (unsigned node = 0; node < COUNT; node++)
            assert_false(candidates & BIT(node) &&
                         row[found.domains[node]] < row[found.domains[nearest]]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CLEAR_MEMORY(enabled_entries_of_each_kind_are_read),
        WITH_CLEAR_MEMORY(the_first_revision_has_only_eight_bits_for_a_domain),
        WITH_CLEAR_MEMORY(too_many_nodes_are_none),
        WITH_CLEAR_MEMORY(no_candidate_is_nearer_than_the_nearest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
