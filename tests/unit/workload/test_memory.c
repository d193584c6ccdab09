/* The two allocators: a program's addresses against a bitmap, and ring 0's heap against overlap. */
#include <string.h>

#include "kernel/workload/linux/range_set.h"
#include "kernel/workload/ring0/heap.h"
#include "tests/unit/unit.h"

#define ROUNDS    20000
#define ADDRESSES 200

static bool taken[ADDRESSES];

static uint64_t count_taken(uint64_t start, uint64_t end)
{
    uint64_t count = 0;

    while (start < end)
        count += taken[start++];
    return count;
}

static uint64_t highest_gap(uint64_t size, uint64_t highest)
{
    for (; highest > size; highest--)
        if (!count_taken(highest - size, highest))
            return highest - size;
    return 0;
}

static size_t count_ranges(void)
{
    size_t count = 0;

    for (size_t i = 1; i < ADDRESSES; i++)
        count += taken[i] && !taken[i - 1];
    return count;
}

TEST(a_range_set_is_a_set)
{
    struct memory_range ranges[12];
    struct range_set set = {ranges, COUNT_OF(ranges), 0};
    unsigned refused = 0;

    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t size = 1 + random_below(round % 8 ? 6 : 60);
        uint64_t start = 1 + random_below(ADDRESSES - size), end = start + size;
        bool adding = random_below(2), before[ADDRESSES];

        assert_int_equal(range_set_holds_all(&set, start, end), count_taken(start, end) == size);
        assert_int_equal(range_set_holds_any(&set, start, end), count_taken(start, end) > 0);
        assert_int_equal(range_set_find_gap(&set, size, 1, end), highest_gap(size, end));
        memcpy(before, taken, sizeof(taken));
        memset(taken + start, adding, size);

        bool fits = count_ranges() <= set.capacity;

        assert_int_equal((adding ? range_set_add : range_set_remove)(&set, start, end), fits);
        if (!fits)
            memcpy(taken, before, sizeof(taken));
        refused += !fits;
        assert_int_equal(set.count, count_ranges());
    }
    assert_true(refused > 0);
}

static uint8_t arena[4 * MIB];

static struct heap new_heap(void)
{
    return (struct heap){.next = (uint64_t)arena, .end = (uint64_t)arena + sizeof(arena)};
}

TEST(blocks_keep_their_bytes_and_memory_is_reused)
{
    struct heap heap = new_heap();
    struct {
        uint8_t *bytes;
        size_t size;
    } blocks[32] = {0};

    for (unsigned round = 0; round < ROUNDS; round++) {
        size_t slot = random_below(COUNT_OF(blocks)), size = random_below(BIT(random_below(13)));
        size_t alignment = round % 2 ? 1 : BIT(random_below(8)), kept = 0;
        uint8_t *bytes = blocks[slot].bytes;

        if (round % 2) {
            bytes = heap_resize(&heap, bytes, size);
            kept = min_u64(size, blocks[slot].size);
        } else {
            heap_free(&heap, bytes);
            bytes = heap_allocate(&heap, size, alignment);
        }
        assert_in_range(bytes, arena, arena + sizeof(arena) - size);
        assert_int_equal((uint64_t)bytes % max_u64(alignment, HEAP_ALIGNMENT), 0);
        for (size_t i = 0; i < kept; i++)
            assert_int_equal(bytes[i], slot);
        blocks[slot].bytes = memset(bytes, (int)slot, size);
        blocks[slot].size = size;
    }
}

TEST(impossible_requests_fail_and_the_last_block_grows_in_place)
{
    struct heap heap = new_heap();
    void *block = heap_allocate(&heap, 2 * MIB, 0);

    assert_null(heap_allocate(&heap, 2 * MIB, 0));
    assert_null(heap_allocate(&heap, SIZE_MAX, 0));
    assert_null(heap_allocate(&heap, 1, 24));
    assert_null(heap_resize(&heap, block, SIZE_MAX));
    assert_ptr_equal(heap_resize(&heap, block, 3 * MIB), block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_set_is_a_set),
        cmocka_unit_test(blocks_keep_their_bytes_and_memory_is_reused),
        cmocka_unit_test(impossible_requests_fail_and_the_last_block_grows_in_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
