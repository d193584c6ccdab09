/* Tables that come from a file, and are trusted only once every index in them has been checked. */
#include "internal/parser.h"

struct bounds {
    size_t tables, events, entries, blends, values, text;
};

/* How many items of `size` lie from `start` to `end`; none if they would be misaligned. */
static size_t items_between(uint32_t start, size_t end, size_t size)
{
    return start <= end && start % sizeof(uint32_t) == 0 ? (end - start) / size : 0;
}

static bool find_bounds(const struct pmu_tables_head *head, size_t size, struct bounds *bounds)
{
    const uint32_t starts[] = {sizeof *head, head->tables, head->events, head->entries,
                               head->blends, head->values, head->text};

    for (size_t i = 1; i < PMU_LENGTH(starts); i++)
        if (starts[i] < starts[i - 1] || starts[i] >= size || starts[i] % sizeof(uint64_t))
            return false;
    bounds->tables = items_between(head->tables, head->events, sizeof(struct pmu_table));
    bounds->events = items_between(head->events, head->entries, sizeof(uint32_t));
    bounds->entries = items_between(head->entries, head->blends, sizeof(struct pmu_table_entry));
    bounds->blends = items_between(head->blends, head->values, sizeof(struct pmu_table_blend));
    bounds->values = items_between(head->values, head->text, sizeof(uint64_t));
    bounds->text = size - head->text;
    return head->table_count && head->table_count <= bounds->tables &&
           ((const char *)head)[size - 1] == '\0';
}

static bool entries_are_sound(const struct pmu_event_tables *all, const struct bounds *bounds)
{
    const struct pmu_table_entry *entries = pmu_tables_part(all, pmu_tables_head(all)->entries);

    for (size_t i = 0; i < bounds->entries; i++) {
        const struct pmu_table_entry *entry = &entries[i];

        if (entry->name >= bounds->text || entry->description >= bounds->text ||
            entry->select >= bounds->values || entry->extra >= bounds->values ||
            entry->blend >= bounds->blends || entry->masks >= bounds->entries - i ||
            (entry->needs_mask && !entry->masks))
            return false;
    }
    return true;
}

static bool lists_are_sound(const struct pmu_event_tables *all, const struct bounds *bounds)
{
    const struct pmu_tables_head *head = pmu_tables_head(all);
    const struct pmu_table *tables = pmu_tables_part(all, head->tables);
    const uint32_t *events = pmu_tables_part(all, head->events);

    for (size_t i = 0; i < head->table_count; i++)
        if (tables[i].title >= bounds->text || tables[i].first > bounds->events ||
            tables[i].count > bounds->events - tables[i].first)
            return false;
    for (size_t i = 0; i < bounds->events; i++)
        if (events[i] >= bounds->entries)
            return false;
    return true;
}

const struct pmu_event_tables *pmu_load_tables(struct pmu_loaded_tables *loaded, const void *data,
                                               size_t size, const struct pmu_event_tables *others)
{
    struct bounds bounds;

    if (size < sizeof(struct pmu_tables_head) || (uintptr_t)data % sizeof(uint64_t) ||
        !find_bounds(data, size, &bounds) || !entries_are_sound(data, &bounds) ||
        !lists_are_sound(data, &bounds))
        return NULL;
    *loaded = (struct pmu_loaded_tables){0, data, others};
    return (const struct pmu_event_tables *)loaded;
}

bool pmu_table_at(const struct pmu_event_tables *all, size_t index, struct pmu_located_table *found)
{
    while (all) {
        const struct pmu_loaded_tables *loaded = (const void *)all;
        bool is_loaded = !pmu_tables_head(all)->table_count;
        const struct pmu_event_tables *first = is_loaded ? loaded->first : all;
        const struct pmu_tables_head *head = pmu_tables_head(first);

        if (index < head->table_count) {
            found->all = first;
            found->table = (const struct pmu_table *)pmu_tables_part(first, head->tables) + index;
            return true;
        }
        index -= head->table_count;
        all = is_loaded ? loaded->others : NULL;
    }
    return false;
}

const char *pmu_list_title(const struct pmu_caps *caps, const struct pmu_event_tables *tables)
{
    const struct pmu_parser parser = {.caps = caps, .tables = tables};
    struct pmu_located_table own = pmu_own_table(&parser, PMU_SOURCE_LISTS);

    return own.table ? pmu_tables_text(own.all, own.table->title) : NULL;
}
