#include "kernel/workload/linux/memory/page_tables.h"

#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"

static bool is_large(uint64_t entry, enum level level)
{
    return level == LEVEL_PD && entry & ENTRY_LARGE;
}

void tables_set_entry(const struct space *space, uint64_t *entry, uint64_t value, uint64_t page)
{
    if (*entry)
        cpus_recall_from(space->root);
    replace_entry(entry, value, page);
}

static void split(const struct space *space, uint64_t *entry, uint64_t address)
{
    uint64_t frame = frame_create(NULL, 0), *table = direct_map(frame);

    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        table[i] = (*entry & ~ENTRY_LARGE) + i * PAGE_SIZE;
    tables_set_entry(space, entry, frame | ENTRY_TABLE, address);
}

/* It ends at a small page, or where nothing is mapped. */
static uint64_t *walk(const struct space *space, uint64_t address, enum level *level)
{
    uint64_t *entry = walk_tables(space->root->pml4, address, level);

    if (!is_large(*entry, *level))
        return entry;
    split(space, entry, address);
    return walk_tables(space->root->pml4, address, level);
}

uint64_t tables_lookup(const struct space *space, uint64_t address)
{
    enum level level;

    return *walk_tables(space->root->pml4, address, &level);
}

uint64_t *tables_make_entry(const struct space *space, uint64_t address)
{
    for (;;) {
        enum level level;
        uint64_t *entry = walk(space, address, &level);

        if (level == LEVEL_PT)
            return entry;
        *entry = frame_create(NULL, 0) | ENTRY_TABLE;
    }
}

uint64_t *tables_next_entry(const struct space *space, uint64_t *address, uint64_t end)
{
    while (*address < end) {
        enum level level;
        uint64_t *entry = walk(space, *address, &level);
        uint64_t table_end = min_u64(align_up(*address + 1, span_of(level + 1)), end);

        for (*address = align_down(*address, span_of(level)); *address < table_end && !*entry;
             entry++)
            *address += span_of(level);
        if (*address < table_end && level == LEVEL_PT)
            return entry;
    }
    return NULL;
}

static bool rise_by_pages(const uint64_t *table, uint64_t compared_bits)
{
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        if (!table[i] || (table[i] ^ (table[0] + i * PAGE_SIZE)) & compared_bits)
            return false;
    return (table[0] & ENTRY_ADDRESS) % LARGE_PAGE_SIZE == 0;
}

bool tables_are_contiguous(const uint64_t *table)
{
    return rise_by_pages(table, ENTRY_ADDRESS);
}

void tables_join(const struct space *space, uint64_t start)
{
    uint64_t *table = tables_make_entry(space, start), first = table[0];

    if (!rise_by_pages(table, UINT64_MAX))
        return;
    /* The TLB must not hold an address in two sizes. */
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        tables_set_entry(space, &table[i], 0, start + i * PAGE_SIZE);
    uint64_t *entry = entry_in(space->root->pml4, start, LEVEL_PML4);

    entry = entry_in(table_at(*entry), start, LEVEL_PDPT);
    entry = entry_in(table_at(*entry), start, LEVEL_PD);
    tables_set_entry(space, entry, first | ENTRY_LARGE, start);
    frame_release(direct_map_physical(table));
}

static void release_table(const uint64_t *table, size_t entries, enum level level)
{
    for (size_t i = 0; i < entries; i++) {
        size_t frames = is_large(table[i], level) ? TABLE_ENTRIES : 1;

        if (table[i] && level > LEVEL_PT && frames == 1)
            release_table(table_at(table[i]), TABLE_ENTRIES, level - 1);
        for (size_t each = 0; table[i] && each < frames; each++)
            frame_release((table[i] & ENTRY_ADDRESS) + each * PAGE_SIZE);
    }
}

void tables_release(const struct space *space)
{
    release_table(space->root->pml4, TABLE_ENTRIES / 2, LEVEL_PML4);
}
