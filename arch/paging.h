/*
 * The image's address space, which all CPUs share. A Linux process has a lower half of its own.
 *
 *   0x0000000000000000  the workload's; empty between commands
 *   0xffff800000000000  the direct map of free RAM
 *   0xffffc00000000000  devices, firmware tables and boot modules, mapped on request
 *   0xffffff8000000000  workloads' stacks; empty between commands
 *   0xffffffff80000000  the image
 *   0xffffffffc0000000  generated code; empty between commands
 *
 * A direct call reaches both the image and the lowest GiB from the last of these.
 */
#ifndef ARCH_PAGING_H
#define ARCH_PAGING_H

#include "arch/memory.h"

#define LOWER_HALF_END  UINT64_C(0x0000800000000000)
#define DIRECT_MAP_BASE UINT64_C(0xffff800000000000)
#define DIRECT_MAP_SIZE BIT(46)
#define GENERATED_BASE  UINT64_C(0xffffffffc0000000)

/* Left unmapped below each stack, as one frame can reach this far. */
#define STACK_GAP (64 * MIB)

/* Without any of these, a mapping is cached, read-only and for ring 0. */
enum map_flags {
    MAP_WRITE = 1 << 0,
    MAP_EXECUTE = 1 << 1,
    MAP_USER = 1 << 2,
    MAP_UNCACHED = 1 << 3,
    MAP_WRITE_COMBINING = 1 << 4,
    MAP_LARGE = 1 << 5,     /* 2 MiB pages where alignment allows; they cannot be changed in part */
    MAP_UNWRITTEN = 1 << 6, /* paging_query() gives this flag until the page is first written */
    MAP_UNTOUCHED = 1 << 7, /* and this one until it is first used */
};

/* What a user asks for a workload's memory, in the order of --page-size's words. */
enum page_size {
    PAGES_AS_USUAL,
    PAGES_SMALL,
    PAGES_LARGE,
};

/* MAP_LARGE or nothing, for memory that has `usual` unless the user asks. */
static inline unsigned page_size_flag(enum page_size asked, enum page_size usual)
{
    return (asked ? asked : usual) == PAGES_LARGE ? MAP_LARGE : 0;
}

extern const char kernel_start[], kernel_text_end[], kernel_rodata_end[], kernel_end[];

static inline void *direct_map(uint64_t physical)
{
    return (void *)(DIRECT_MAP_BASE + physical);
}

static inline uint64_t direct_map_physical(const void *address)
{
    return (uint64_t)address - DIRECT_MAP_BASE;
}

/* Builds the tables, as deep as the loader's, and switches to them. Follows memory_init(). */
bool paging_init(const struct memory_map *ram, uint64_t kernel_physical);

/* Gives this CPU the no-execute bit and memory types that the tables use, and the tables. */
void paging_enter(void);

/* Maps physical memory for good, at any alignment. NULL if it cannot be. */
void *paging_map_physical(uint64_t physical, uint64_t size, unsigned flags);

/*
 * Maps whole pages in the lower half, over any earlier mapping. The tables are scratch memory, so
 * call paging_clear_scratch() before releasing that. False: out of memory.
 */
bool paging_map(uint64_t address, uint64_t physical, uint64_t size, unsigned flags);

/* paging_map() of new, zeroed scratch memory. Returns its writable alias in the direct map. */
void *paging_map_new(uint64_t address, uint64_t size, unsigned flags);

/* paging_map_new() at addresses that nothing else has. They return the lowest, or 0. */
uint64_t paging_map_stack(uint64_t size, unsigned flags);
uint64_t paging_map_generated(uint64_t size, unsigned flags);

void paging_clear_scratch(void);

/* Whether `address` is mapped and, if so, to where and with which flags. Both may be NULL. */
bool paging_query(uint64_t address, uint64_t *physical, unsigned *flags);

#endif
