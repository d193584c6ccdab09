/*
 * Physical memory. There is no free(): memory is either permanent, or scratch that is given back
 * in one step, down to a mark. Only one CPU allocates at a time.
 */
#ifndef ARCH_MEMORY_H
#define ARCH_MEMORY_H

#include "lib/arena.h"

#define PAGE_SIZE       UINT64_C(4096)
#define LARGE_PAGE_SIZE (2 * MIB)

#define MEMORY_MAX_RANGES 512

#define MAX_NODES 64
#define NO_NODE   MAX_NODES

struct memory_range {
    uint64_t start, end;
};

/* Disjoint ranges in no order. A range that no longer fits is left unused. */
struct memory_map {
    unsigned count;
    struct memory_range ranges[MEMORY_MAX_RANGES];
};

void memory_map_add(struct memory_map *map, uint64_t start, uint64_t size);
void memory_map_remove(struct memory_map *map, uint64_t start, uint64_t size);

/* Entries of a firmware's map may overlap, and then the reserved one wins. So each is entered
 * twice, once in each pass. */
enum memory_pass {
    MEMORY_ADD_USABLE,
    MEMORY_REMOVE_OTHERS,
    MEMORY_PASSES,
};

void memory_map_enter(struct memory_map *map, enum memory_pass pass, bool usable, uint64_t start,
                      uint64_t size);

/* Makes `size` bytes of physical memory readable, or returns NULL. */
typedef const void *physical_reader(uint64_t address, uint64_t size);

/* `map` holds free RAM only. At first all of it belongs to NO_NODE. */
void memory_init(const struct memory_map *map);

/* Only while no scratch memory is in use. What a node has, it keeps. */
void memory_give_to_node(unsigned node, struct memory_range given);

/* All that is not permanent. */
uint64_t memory_of_node(unsigned node);

/* Scratch memory comes from this node alone. A mark remembers which that is. */
void memory_use_node(unsigned node);
unsigned memory_node(void);

/* A page below 1 MiB for starting other CPUs, or 0 if the machine has none free. */
uint64_t memory_real_mode_page(void);

/*
 * All allocations are zeroed, physically contiguous, and addressed through the direct map. They
 * return NULL when memory runs out. Permanent ones are whole pages, below 4 GiB where possible.
 */
void *memory_permanent(uint64_t size);
void *memory_scratch(uint64_t size, uint64_t alignment);

/* From the node in use if that has room, at any address. */
void *memory_permanent_on_node(uint64_t size);

#define SCRATCH_ARRAY(type, count) ((type *)memory_scratch(sizeof(type) * (count), _Alignof(type)))

/* A string of these characters. */
static inline char *memory_scratch_text(const char *text, size_t length)
{
    char *copy = memory_scratch(length + 1, 1);

    return copy ? __builtin_memcpy(copy, text, length) : NULL;
}

/* Not zeroed, for large buffers that are written before they are read. */
void *memory_scratch_raw(uint64_t size, uint64_t alignment);

/* The largest scratch allocation that would succeed. */
uint64_t memory_scratch_available(void);

/* Takes one `share` of that, up to `most` bytes, for what must outlast later marks. */
static inline bool memory_arena(struct arena *arena, uint64_t share, uint64_t most)
{
    uint64_t size = min_u64(memory_scratch_available() / share, most);

    arena->next = memory_scratch_raw(size, 1);
    arena->end = arena->next + (arena->next ? size : 0);
    return arena->next;
}

struct memory_mark {
    unsigned node;
    struct scratch_level {
        unsigned range;
        uint64_t used;
    } levels[MAX_NODES + 1];
};

struct memory_mark memory_mark(void);
void memory_release(struct memory_mark mark);

#endif
