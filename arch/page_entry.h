/* The format of page tables: SDM volume 3, "4-Level Paging and 5-Level Paging". */
#ifndef ARCH_PAGE_ENTRY_H
#define ARCH_PAGE_ENTRY_H

#include "arch/paging.h"

#define ENTRY_PRESENT       BIT(0)
#define ENTRY_WRITABLE      BIT(1)
#define ENTRY_USER          BIT(2)
#define ENTRY_WRITE_THROUGH BIT(3)
#define ENTRY_CACHE_DISABLE BIT(4)
#define ENTRY_ACCESSED      BIT(5)
#define ENTRY_DIRTY         BIT(6)
#define ENTRY_LARGE         BIT(7)
#define ENTRY_NO_EXECUTE    BIT(63)
#define ENTRY_ADDRESS       UINT64_C(0x000ffffffffff000)

/* Accessed and dirty are set beforehand, so that a first touch costs a workload no microcode. */
#define ENTRY_TABLE (ENTRY_PRESENT | ENTRY_WRITABLE | ENTRY_USER | ENTRY_ACCESSED)

#define TABLE_ENTRIES 512

enum level {
    LEVEL_PT,
    LEVEL_PD,
    LEVEL_PDPT,
    LEVEL_PML4,
};

static inline uint64_t span_of(enum level level)
{
    return PAGE_SIZE << 9 * level;
}

static inline uint64_t *entry_in(uint64_t *table, uint64_t address, enum level level)
{
    return &table[address / span_of(level) % TABLE_ENTRIES];
}

static inline uint64_t *table_at(uint64_t entry)
{
    return direct_map(entry & ENTRY_ADDRESS);
}

/* The entry at which the walk for `address` ends, and its level. */
static inline uint64_t *walk_tables(uint64_t *pml4, uint64_t address, enum level *level)
{
    uint64_t *entry = entry_in(pml4, address, *level = LEVEL_PML4);

    while (*level > LEVEL_PT && (*entry & (ENTRY_PRESENT | ENTRY_LARGE)) == ENTRY_PRESENT)
        entry = entry_in(table_at(*entry), address, --*level);
    return entry;
}

static inline void replace_entry(uint64_t *entry, uint64_t value, uint64_t address)
{
    bool cached = *entry & ENTRY_PRESENT;

    *entry = value;
    if (cached)
        __asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

/* All of a page's entry but its address, from `enum map_flags`. */
uint64_t entry_bits(unsigned flags);

/* The top of another address space, whose lower half is its owner's to fill. */
struct page_root {
    uint64_t pml4[TABLE_ENTRIES], pml5[TABLE_ENTRIES];
};

/* `root` is zeroed and aligned to a page. It gets the image's upper half. */
void page_root_create(struct page_root *root);

/* On the calling CPU. NULL stands for the image's own tables. */
void page_root_load(const struct page_root *root);

#endif
