/* Ring 0's heap, against overlap. */
#include <string.h>

#include "kernel/workload/ring0/heap.h"
#include "tests/unit/unit.h"

#define ROUNDS 20000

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
        cmocka_unit_test(blocks_keep_their_bytes_and_memory_is_reused),
        cmocka_unit_test(impossible_requests_fail_and_the_last_block_grows_in_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
