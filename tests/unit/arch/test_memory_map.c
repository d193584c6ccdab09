#include "tests/unit/unit.h"

#include <string.h>

#include "arch/memory.h"

#define SPAN 300

TEST(it_agrees_with_a_bitmap)
{
    struct memory_map map = {0};
    uint8_t expected[2 * SPAN] = {0};

    for (int step = 0; step < 5000; step++) {
        uint64_t start = random_below(SPAN), size = random_below(1 + random_below(SPAN / 4));
        bool add = random_below(2);
        uint8_t covered[2 * SPAN] = {0};

        (add ? memory_map_add : memory_map_remove)(&map, start, size);
        memset(expected + start, add, size);
        for (unsigned i = 0; i < map.count; i++)
            for (uint64_t at = map.ranges[i].start; at < map.ranges[i].end; at++)
                covered[at]++;
        assert_memory_equal(covered, expected, sizeof(expected));
    }
}

TEST(a_full_map_loses_memory_rather_than_a_reservation)
{
    struct memory_map map = {0};

    memory_map_add(&map, 0, UINT64_MAX);
    for (uint64_t hole = 1; hole < 2 * MEMORY_MAX_RANGES; hole++)
        memory_map_remove(&map, 10 * hole, 1);
    for (unsigned i = 0; i < map.count; i++)
        assert_true(map.ranges[i].end - map.ranges[i].start <= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_bitmap),
        cmocka_unit_test(a_full_map_loses_memory_rather_than_a_reservation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
