/* A freed block waits for a request of its own size class; the last block can also grow and go. */
#include "kernel/workload/ring0/heap.h"

#include "lib/libc.h"

#define CLASS_BITS   3
#define LARGEST_SIZE BIT(48)

/* Just before the bytes that the caller gets. */
struct heap_block {
    uint64_t size;
    struct heap_block *next_free;
};

static unsigned step_bits(uint64_t size)
{
    return 63 - __builtin_clzl(size) - CLASS_BITS;
}

static uint64_t class_size(uint64_t size)
{
    size = align_up(max_u64(size, 1), HEAP_ALIGNMENT);
    return align_up(size, BIT(step_bits(size)));
}

static struct heap_block **free_list(struct heap *heap, uint64_t size)
{
    return &heap->free[(step_bits(size) << CLASS_BITS) + (size >> step_bits(size))];
}

static struct heap_block *block_of(void *memory)
{
    return (struct heap_block *)memory - 1;
}

static bool is_last(const struct heap *heap, void *memory)
{
    return (uint64_t)memory + block_of(memory)->size == heap->next;
}

static void *make_last(struct heap *heap, uint64_t address, uint64_t size)
{
    if (address + size > heap->end)
        return NULL;
    heap->next = address + size;
    block_of((void *)address)->size = size;
    return (void *)address;
}

void *heap_allocate(struct heap *heap, size_t size, size_t alignment)
{
    if (size > LARGEST_SIZE || alignment > LARGEST_SIZE || alignment & (alignment - 1))
        return NULL;
    size = class_size(size);
    alignment = max_u64(alignment, HEAP_ALIGNMENT);

    struct heap_block **list = free_list(heap, size), *block = *list;

    if (!block || (uint64_t)(block + 1) & (alignment - 1))
        return make_last(heap, align_up(heap->next + sizeof(*block), alignment), size);
    *list = block->next_free;
    return block + 1;
}

void heap_free(struct heap *heap, void *memory)
{
    if (!memory)
        return;
    struct heap_block *block = block_of(memory), **list = free_list(heap, block->size);

    if (is_last(heap, memory)) {
        heap->next = (uint64_t)block;
    } else {
        block->next_free = *list;
        *list = block;
    }
}

void *heap_resize(struct heap *heap, void *memory, size_t size)
{
    if (!memory || size > LARGEST_SIZE)
        return heap_allocate(heap, size, 0);
    if (size <= block_of(memory)->size)
        return memory;
    if (is_last(heap, memory))
        return make_last(heap, (uint64_t)memory, class_size(size));
    void *moved = heap_allocate(heap, size, 0);

    if (moved) {
        memcpy(moved, memory, block_of(memory)->size);
        heap_free(heap, memory);
    }
    return moved;
}
