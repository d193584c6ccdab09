/* A process's mappings, against a table with a row for each address. */
#include <stdlib.h>

#include "kernel/workload/linux/memory/mappings.h"
#include "kernel/workload/linux/run/pool.h"
#include "tests/unit/unit.h"

#define ROUNDS    20000
#define ADDRESSES 200

static struct row {
    bool is_mapped;
    unsigned protection;
    struct node *node;
    uint64_t offset;
} rows[ADDRESSES];

static struct node file;

void *pool_grow(void *array, uint64_t *capacity, uint64_t wanted, size_t item_size)
{
    *capacity = wanted;
    return realloc(array, wanted * item_size);
}

void node_hold(struct node *node)
{
    if (node)
        node->users++;
}

void node_drop(struct node *node)
{
    if (node)
        node->users--;
}

static uint64_t count_mapped(uint64_t start, uint64_t end)
{
    uint64_t count = 0;

    while (start < end)
        count += rows[start++].is_mapped;
    return count;
}

static uint64_t highest_gap(uint64_t size, uint64_t highest)
{
    for (; highest > size; highest--)
        if (!count_mapped(highest - size, highest))
            return highest - size;
    return 0;
}

static bool starts_a_mapping(const struct row *row)
{
    const struct row *before = row - 1;

    return row->is_mapped &&
           (!before->is_mapped || before->protection != row->protection ||
            before->node != row->node || (row->node && before->offset + 1 != row->offset));
}

static void assert_same_as_rows(const struct mappings *mappings)
{
    uint64_t count = 0, of_file = 0;

    for (uint64_t address = 1; address < ADDRESSES; address++) {
        const struct mapping *mapping = mappings_at(mappings, address);
        const struct row *row = &rows[address];

        assert_int_equal(mapping != NULL, row->is_mapped);
        count += starts_a_mapping(row);
        of_file += starts_a_mapping(row) && row->node;
        if (!mapping)
            continue;
        assert_int_equal(mapping->protection, row->protection);
        assert_ptr_equal(mapping->node, row->node);
        if (row->node)
            assert_int_equal(mapping->offset + (address - mapping->start), row->offset);
    }
    assert_int_equal(mappings->count, count);
    assert_int_equal(file.users, of_file);
}

TEST(mappings_split_and_join_as_the_table_says)
{
    struct mappings mappings = {0};

    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t size = 1 + random_below(round % 8 ? 6 : 60);
        uint64_t start = 1 + random_below(ADDRESSES - size), end = start + size;
        struct mapping mapping = {start, end, random_below(2),
                                  .node = random_below(2) ? &file : NULL,
                                  .offset = start + random_below(2)};
        bool adds = random_below(2);

        assert_int_equal(mappings_cover_all(&mappings, start, end),
                         count_mapped(start, end) == size);
        assert_int_equal(mappings_cover_any(&mappings, start, end), count_mapped(start, end) > 0);
        assert_int_equal(mappings_find_gap(&mappings, size, 1, end), highest_gap(size, end));
        for (uint64_t i = 0; i < size; i++)
            rows[start + i] =
                (struct row){adds, mapping.protection, mapping.node, mapping.offset + i};
        if (adds)
            mappings_add(&mappings, mapping);
        else
            mappings_remove(&mappings, start, end);
        assert_same_as_rows(&mappings);
    }
    free(mappings.list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_split_and_join_as_the_table_says),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
