/*
 * The layout of the generated name tables. Their parts refer to each other by index, so that
 * what CPUs have in common is stored once and nothing needs relocating.
 */
#ifndef PMU_EVENTS_TABLES_H
#define PMU_EVENTS_TABLES_H

#include "../events.h"

enum {
    PMU_NAME_SIZE = 128 /* holds any "event.mask" */
};

/* A CPU has at most one table from each source: the first that fits it. */
enum pmu_table_source {
    PMU_SOURCE_LISTS,  /* the JSON lists that perf uses */
    PMU_SOURCE_LIBPFM, /* libpfm4 */
    PMU_SOURCE_OWN,    /* the generator's own files */
    PMU_SOURCES,
};

/* The names of some CPUs. A vendor, core, core type or family of 0 fits any. */
struct pmu_table {
    uint32_t title; /* in `text` */
    uint32_t first; /* in `events` */
    uint16_t count;
    uint16_t family;
    uint16_t steppings; /* a bit for each */
    uint8_t first_model, last_model;
    uint8_t vendor, core, core_type, source;
};

/* An event, followed in `entries` by its unit masks. */
struct pmu_table_entry {
    uint32_t name, description; /* in `text`; names are in lower case */
    uint16_t select, extra;     /* in `values`: the encoding of this name by itself */
    uint16_t counters;          /* the general counters that can count it */
    uint16_t blend;             /* in `blends` */
    uint16_t masks;             /* how many entries after this one are its unit masks */
    uint8_t umask_bits;         /* what a umask= term may set */
    bool needs_mask : 1;        /* it has no encoding by itself */
    bool alone : 1;
    bool of_l3 : 1; /* its select is for the counters of Zen's L3 */
};

/*
 * How unit masks combine, as in EVENT:A:B. The result has the `own` bits of each, and the default
 * bits of each but for those that any of them `displaces`. The bits are those of the filter
 * register if the event has one, and otherwise of the select.
 */
struct pmu_table_blend {
    uint64_t own, displaces;
    uint32_t kind;    /* one bit */
    uint32_t clashes; /* the kinds that it cannot join */
};

/* A struct pmu_event_tables is this head, then arrays at these offsets. With a count of 0 it is a
 * struct pmu_loaded_tables instead. */
struct pmu_tables_head {
    uint32_t table_count;
    uint32_t tables;  /* struct pmu_table */
    uint32_t events;  /* uint32_t, in `entries` */
    uint32_t entries; /* struct pmu_table_entry */
    uint32_t blends;  /* struct pmu_table_blend */
    uint32_t values;  /* uint64_t */
    uint32_t text;
};

/* A table, with the tables whose arrays it refers to. */
struct pmu_located_table {
    const struct pmu_event_tables *all;
    const struct pmu_table *table; /* NULL for none */
};

/* Counts through loaded tables and then the others. False past the last. */
bool pmu_table_at(const struct pmu_event_tables *all, size_t index,
                  struct pmu_located_table *found);

static inline const struct pmu_tables_head *pmu_tables_head(const struct pmu_event_tables *all)
{
    return (const void *)all;
}

static inline const void *pmu_tables_part(const struct pmu_event_tables *all, uint32_t offset)
{
    return (const char *)all + offset;
}

static inline const char *pmu_tables_text(const struct pmu_event_tables *all, uint32_t index)
{
    return pmu_tables_part(all, pmu_tables_head(all)->text + index);
}

static inline const struct pmu_table_entry *
pmu_table_event(const struct pmu_event_tables *all, const struct pmu_table *table, unsigned index)
{
    const uint32_t *events = pmu_tables_part(all, pmu_tables_head(all)->events);
    const struct pmu_table_entry *entries = pmu_tables_part(all, pmu_tables_head(all)->entries);

    return &entries[events[table->first + index]];
}

#endif
