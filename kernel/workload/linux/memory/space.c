#include "kernel/workload/linux/memory/space.h"

#include "kernel/probe/probes.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/memory/code_map.h"
#include "kernel/workload/linux/memory/page_tables.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "lib/libc.h"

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

/* A page without access keeps its frame, closed to ring 3. */
static uint64_t entry_for(const struct mapping *mapping, uint64_t frame)
{
    unsigned protection = mapping->protection;
    bool is_writable = protection & PROT_WRITE && (mapping->is_shared || frame_has_one_user(frame));

    return frame | entry_bits((protection ? MAP_USER : 0) | (is_writable ? MAP_WRITE : 0) |
                              (protection & PROT_EXEC ? MAP_EXECUTE : 0));
}

bool space_uses_large_pages(const struct mapping *mapping)
{
    if (run.page_size == PAGES_SMALL)
        return false;
    return mapping->wants_large_pages || (run.page_size == PAGES_LARGE && !mapping->node);
}

static bool fits_large_page(const struct mapping *mapping, uint64_t address)
{
    uint64_t start = align_down(address, LARGE_PAGE_SIZE);

    return space_uses_large_pages(mapping) && mapping->protection && start >= mapping->start &&
           start + LARGE_PAGE_SIZE <= mapping->end;
}

static bool owns_large_frame(const uint64_t *table)
{
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        if (!table[i] || !frame_has_one_user(table[i] & ENTRY_ADDRESS))
            return false;
    return tables_are_contiguous(table);
}

/* Private memory moves to a large frame of its own, unless it has one. False if none is free. */
static bool make_large_page(struct space *space, const struct mapping *mapping, uint64_t start)
{
    uint64_t *table = tables_make_entry(space, start);
    uint64_t offset = mapping->offset + (start - mapping->start);
    uint64_t large = 0;

    if (!mapping->node && !owns_large_frame(table) && !(large = frame_create_large()))
        return false;
    cpus_recall_from(space->root);
    if (mapping->node)
        content_prefer_large_frame(mapping->node, offset);
    for (uint64_t at = 0; at < LARGE_PAGE_SIZE; at += PAGE_SIZE) {
        uint64_t *entry = &table[at / PAGE_SIZE], old = *entry & ENTRY_ADDRESS;
        uint64_t frame = large ? large + at : old;

        if (large && old) {
            memcpy(direct_map(frame), direct_map(old), PAGE_SIZE);
            frame_release(old);
        }
        if (!frame)
            frame = content_frame(mapping->node, offset + at, true);
        tables_set_entry(space, entry, entry_for(mapping, frame), start + at);
    }
    tables_join(space, start);
    return true;
}

/* Wherever one fits and has a part in use. */
static void make_large_pages(struct space *space, uint64_t start, uint64_t end)
{
    for (const struct mapping *mapping; start < end; start = mapping->end) {
        mapping = mappings_at(&space->mappings, start);
        if (!space_uses_large_pages(mapping))
            continue;
        FOR_EACH_ENTRY (entry, page, space, start, min_u64(mapping->end, end)) {
            if (fits_large_page(mapping, page))
                make_large_page(space, mapping, align_down(page, LARGE_PAGE_SIZE));
            page = align_down(page, LARGE_PAGE_SIZE) + LARGE_PAGE_SIZE - PAGE_SIZE;
        }
    }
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
            *entry = *tables_make_entry(copy, page) = entry_for(mapping, *entry & ENTRY_ADDRESS);
            if ((page + PAGE_SIZE) % LARGE_PAGE_SIZE == 0 && fits_large_page(mapping, page)) {
                tables_join(space, align_down(page, LARGE_PAGE_SIZE));
                tables_join(copy, align_down(page, LARGE_PAGE_SIZE));
            }
        }
    }
    copy->heap_start = space->heap_start;
    copy->heap_end = space->heap_end;
    copy->code_tag = space->code_tag;
    page_root_load(space->root);
    return copy;
}

void space_release(struct space *space)
{
    if (--space->users)
        return;
    cpus_forget(space->root);
    tables_release(space);
    mappings_remove(&space->mappings, 0, USER_STACK_TOP);
    pool_give_back(space->mappings.list, space->mappings.capacity * sizeof(struct mapping));
    pool_give_back(space->root, sizeof(*space->root));
    pool_give_back(space, sizeof(*space));
}

void space_drop_pages(struct space *space, uint64_t address, uint64_t size)
{
    FOR_EACH_ENTRY (entry, page, space, address, address + size) {
        uint64_t frame = *entry & ENTRY_ADDRESS;

        tables_set_entry(space, entry, 0, page);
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
            tables_set_entry(space, entry, entry_for(&part, *entry & ENTRY_ADDRESS), page);
        make_large_pages(space, part.start, part.end);
        address = part.end;
    }
}

void space_advise(struct space *space, uint64_t address, uint64_t size, bool wants_large_pages)
{
    for (uint64_t end = address + size; address < end;) {
        struct mapping part = mapping_part(mappings_at(&space->mappings, address), address, end);

        part.wants_large_pages = wants_large_pages;
        if (!part.node) {
            add_mapping(space, part);
            make_large_pages(space, part.start, part.end);
        }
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
        *tables_make_entry(space, page + (to - from)) = *entry;
        tables_set_entry(space, entry, 0, page);
    }
    mappings_remove(&space->mappings, from, from + size);
    make_large_pages(space, to, to + size);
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
    uint64_t present = tables_lookup(space, page);

    if (present && (access != PROT_WRITE || present & ENTRY_WRITABLE))
        return true;
    if (fits_large_page(mapping, page) &&
        make_large_page(space, mapping, align_down(page, LARGE_PAGE_SIZE)))
        return true;
    uint64_t *entry = tables_make_entry(space, page);
    uint64_t frame = *entry ? *entry & ENTRY_ADDRESS : first_frame(mapping, page);

    if (access == PROT_WRITE && !mapping->is_shared)
        frame = private_copy(mapping, entry, page, frame);
    tables_set_entry(space, entry, entry_for(mapping, frame), page);
    return true;
}

bool space_patch(struct space *space, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (; size--; address++) {
        uint64_t page = align_down(address, PAGE_SIZE);
        const struct mapping *mapping = mappings_at(&space->mappings, page);

        if (!space_touch(space, page, PROT_EXEC) || mapping->is_shared)
            return false;
        uint64_t *entry = tables_make_entry(space, page);
        uint64_t frame = private_copy(mapping, entry, page, *entry & ENTRY_ADDRESS);

        if (frame != (*entry & ENTRY_ADDRESS))
            tables_set_entry(space, entry, entry_for(mapping, frame), page);
        *(uint8_t *)direct_map(frame + address % PAGE_SIZE) = *bytes++;
    }
    return true;
}
