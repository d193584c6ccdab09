#include "kernel/workload/linux/memory/space.h"

#include "arch/page_entry.h"
#include "kernel/probe/probes.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/memory/code_map.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"

/* Linux's own default limit. */
#define MAX_MAPPINGS 65530

struct space *space_create(void)
{
    struct space *space = POOL_NEW(struct space);

    space->root = POOL_NEW(struct page_root);
    space->users = 1;
    page_root_create(space->root);
    return space;
}

static uint64_t *make_entry(const struct space *space, uint64_t address)
{
    for (;;) {
        enum level level;
        uint64_t *entry = walk_tables(space->root->pml4, address, &level);

        if (level == LEVEL_PT)
            return entry;
        *entry = frame_create(NULL, 0) | ENTRY_TABLE;
    }
}

/* That of the first page from `*address` on that has a frame, or NULL if none does before `end`. */
static uint64_t *next_entry(const struct space *space, uint64_t *address, uint64_t end)
{
    while (*address < end) {
        enum level level;
        uint64_t *entry = walk_tables(space->root->pml4, *address, &level);
        uint64_t table_end = min_u64(align_up(*address + 1, span_of(level + 1)), end);

        for (*address = align_down(*address, span_of(level)); *address < table_end && !*entry;
             entry++)
            *address += span_of(level);
        if (*address < table_end && level == LEVEL_PT)
            return entry;
    }
    return NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the two names */
#define FOR_EACH_ENTRY(entry, page, space, start, end)                                             \
    for (uint64_t page = (start), *entry; ((entry) = next_entry(space, &(page), end));             \
         (page) += PAGE_SIZE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A page without access keeps its frame, closed to ring 3. */
static uint64_t entry_for(const struct mapping *mapping, uint64_t frame)
{
    unsigned protection = mapping->protection;
    bool is_writable = protection & PROT_WRITE && (mapping->is_shared || frame_has_one_user(frame));

    return frame | entry_bits((protection ? MAP_USER : 0) | (is_writable ? MAP_WRITE : 0) |
                              (protection & PROT_EXEC ? MAP_EXECUTE : 0));
}

static void set_entry(const struct space *space, uint64_t *entry, uint64_t value, uint64_t page)
{
    if (*entry)
        cpus_recall_from(space->root);
    replace_entry(entry, value, page);
}

struct space *space_copy(struct space *space)
{
    struct space *copy = space_create();

    cpus_recall_from(space->root);
    for (uint64_t i = 0; i < space->mappings.count; i++) {
        const struct mapping *mapping = &space->mappings.list[i];

        mappings_add(&copy->mappings, *mapping);
        FOR_EACH_ENTRY (entry, page, space, mapping->start, mapping->end) {
            frame_share(*entry & ENTRY_ADDRESS);
            *entry = *make_entry(copy, page) = entry_for(mapping, *entry & ENTRY_ADDRESS);
        }
    }
    copy->heap_start = space->heap_start;
    copy->heap_end = space->heap_end;
    copy->code_tag = space->code_tag;
    page_root_load(space->root);
    return copy;
}

static void release_table(const uint64_t *table, size_t entries, enum level level)
{
    for (size_t i = 0; i < entries; i++) {
        if (table[i] && level > LEVEL_PT)
            release_table(table_at(table[i]), TABLE_ENTRIES, level - 1);
        if (table[i])
            frame_release(table[i] & ENTRY_ADDRESS);
    }
}

void space_release(struct space *space)
{
    if (--space->users)
        return;
    release_table(space->root->pml4, TABLE_ENTRIES / 2, LEVEL_PML4);
    mappings_remove(&space->mappings, 0, USER_STACK_TOP);
    pool_give_back(space->mappings.list, space->mappings.capacity * sizeof(struct mapping));
    pool_give_back(space->root, sizeof(*space->root));
    pool_give_back(space, sizeof(*space));
}

void space_drop_pages(struct space *space, uint64_t address, uint64_t size)
{
    FOR_EACH_ENTRY (entry, page, space, address, address + size) {
        uint64_t frame = *entry & ENTRY_ADDRESS;

        set_entry(space, entry, 0, page);
        frame_release(frame);
    }
}

static void add_mapping(struct space *space, struct mapping mapping)
{
    if (space->mappings.count >= MAX_MAPPINGS)
        run_end(STATUS_BAD_REQUEST,
                "made more than %'d separate mappings, the most that a process may have",
                MAX_MAPPINGS);
    mappings_add(&space->mappings, mapping);
    if (mapping.node && mapping.protection & PROT_EXEC)
        space->code_tag = code_map_add(space->code_tag, &mapping);
    if (mapping.node && mapping.is_shared && mapping.protection & PROT_WRITE)
        mapping.node->was_written = true;
}

void space_map(struct space *space, struct mapping mapping)
{
    space_drop_pages(space, mapping.start, mapping.end - mapping.start);
    add_mapping(space, mapping);

    const struct sites *sites = this_thread->tally && mapping.node && mapping.protection & PROT_EXEC
                                    ? code_map_sites(space->code_tag | mapping.start)
                                    : NULL;

    if (sites)
        probes_place(
            sites,
            (struct memory_range){mapping.offset, mapping.offset + (mapping.end - mapping.start)},
            mapping.start);
}

void space_unmap(struct space *space, uint64_t address, uint64_t size)
{
    space_drop_pages(space, address, size);
    mappings_remove(&space->mappings, address, address + size);
}

void space_protect(struct space *space, uint64_t address, uint64_t size, unsigned protection)
{
    for (uint64_t end = address + size; address < end;) {
        struct mapping part = mapping_part(mappings_at(&space->mappings, address), address, end);

        part.protection = protection;
        add_mapping(space, part);
        FOR_EACH_ENTRY (entry, page, space, part.start, part.end)
            set_entry(space, entry, entry_for(&part, *entry & ENTRY_ADDRESS), page);
        address = part.end;
    }
}

void space_move(struct space *space, uint64_t from, uint64_t to, uint64_t size)
{
    for (uint64_t address = from; address < from + size;) {
        struct mapping part =
            mapping_part(mappings_at(&space->mappings, address), address, from + size);

        address = part.end;
        part.start += to - from;
        part.end += to - from;
        space_map(space, part);
    }
    FOR_EACH_ENTRY (entry, page, space, from, from + size) {
        *make_entry(space, page + (to - from)) = *entry;
        set_entry(space, entry, 0, page);
    }
    mappings_remove(&space->mappings, from, from + size);
}

static uint64_t first_frame(const struct mapping *mapping, uint64_t page)
{
    if (!mapping->node)
        return frame_create(NULL, 0);
    return content_frame(mapping->node, mapping->offset + (page - mapping->start),
                         mapping->is_shared);
}

/* A boot module's frames are not in the direct map, so the page is read where it is mapped. */
static uint64_t private_copy(const struct mapping *mapping, uint64_t *entry, uint64_t page,
                             uint64_t frame)
{
    if (frame_has_one_user(frame))
        return frame;
    *entry = entry_for(mapping, frame);

    uint64_t copy = frame_create((const void *)page, PAGE_SIZE);

    frame_release(frame);
    return copy;
}

bool space_touch(struct space *space, uint64_t address, unsigned access)
{
    uint64_t page = align_down(address, PAGE_SIZE);
    const struct mapping *mapping = mappings_at(&space->mappings, page);

    /* On x86, a page that allows anything can be read. */
    if (!mapping || !(access == PROT_READ ? mapping->protection : mapping->protection & access))
        return false;
    uint64_t *entry = make_entry(space, page);

    if (*entry && (access != PROT_WRITE || *entry & ENTRY_WRITABLE))
        return true;
    uint64_t frame = *entry ? *entry & ENTRY_ADDRESS : first_frame(mapping, page);

    if (access == PROT_WRITE && !mapping->is_shared)
        frame = private_copy(mapping, entry, page, frame);
    set_entry(space, entry, entry_for(mapping, frame), page);
    return true;
}

bool space_patch(struct space *space, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (; size--; address++) {
        uint64_t page = align_down(address, PAGE_SIZE);
        const struct mapping *mapping = mappings_at(&space->mappings, page);

        if (!space_touch(space, page, PROT_EXEC) || mapping->is_shared)
            return false;
        uint64_t *entry = make_entry(space, page);
        uint64_t frame = private_copy(mapping, entry, page, *entry & ENTRY_ADDRESS);

        if (frame != (*entry & ENTRY_ADDRESS))
            set_entry(space, entry, entry_for(mapping, frame), page);
        *(uint8_t *)direct_map(frame + address % PAGE_SIZE) = *bytes++;
    }
    return true;
}
