/*
 * Events by name, in perf's syntax:
 *
 *     cycles:u,{instructions,br_inst_retired.cond},r01c4,cpu/event=0xc4,umask=0x11,name=x/k
 *
 * Generic and cache names are built in. Vendor names come from tables that are generated at build
 * time; pass NULL for `tables` to do without them, and they are not linked.
 */
#ifndef PMU_EVENTS_EVENTS_H
#define PMU_EVENTS_EVENTS_H

#include "../pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

struct pmu_event_tables;
extern const struct pmu_event_tables pmu_vendor_tables;

/* Room for pmu_load_tables(). The layout is the library's own. */
struct pmu_loaded_tables {
    uint32_t zero;
    const struct pmu_event_tables *first, *others;
};

/*
 * Tables from a file, which win over `others` (which may be NULL). `data` is the file's part for
 * events, aligned to 8 bytes; it and `loaded` must outlive the result. NULL if it is damaged.
 */
const struct pmu_event_tables *pmu_load_tables(struct pmu_loaded_tables *loaded, const void *data,
                                               size_t size, const struct pmu_event_tables *others);

/* The name of the vendor's list that this CPU has among `tables`, or NULL. */
const char *pmu_list_title(const struct pmu_caps *caps, const struct pmu_event_tables *tables);

/* An event is called `text`, then ':' and `modifiers` if any. Both are spans of the input. */
struct pmu_event_label {
    const char *text; /* the event as the user spelt it, or its name= term */
    size_t length;
    const char *modifiers; /* its group's modifiers, as "u" in {a,b}:u */
    size_t modifiers_length;
    uint64_t period;   /* its period= term, which matters only when sampling; 0 if it has none */
    const char *spelt; /* the event as the user spelt it, even with a name= term */
    size_t spelt_length;
};

struct pmu_parse_error {
    char text[256]; /* what was wrong and what to try, with no newline */
};

/*
 * Appends the events of a comma-separated list to `events` and `labels` at *count, and advances
 * *count. Group numbers stay unique across calls on one array. An event with no :u or :k gets
 * `default_rings`.
 *
 * An event that is well spelt but that this CPU cannot count is no error: it is appended as
 * PMU_NOT_SUPPORTED. For bad text, or more than `capacity` events in all, the result is false,
 * `error` says why and *count is unchanged.
 */
bool pmu_parse_events(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                      const char *list, unsigned default_rings, struct pmu_event *events,
                      struct pmu_event_label *labels, size_t *count, size_t capacity,
                      struct pmu_parse_error *error);

/*
 * pmu_event_raw(), for a kernel that takes codes from its users: the event is PMU_NOT_SUPPORTED
 * unless it is a generic one or this CPU's tables list its code, with this unit mask or with
 * several that together make it. FreeBSD's tables for K7 and K8 allow any of an event's bits, or
 * none. The edge, invert and threshold bits stay free, and the ring, interrupt and enable bits are
 * ignored. Any other, such as AnyThread, is refused. Returns whether the event can be counted.
 */
bool pmu_event_raw_strict(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                          uint64_t select, unsigned rings, struct pmu_event *event);

/* Valid only during the callback. */
struct pmu_named_event {
    const char *name;
    const char *description; /* one short line; may be empty */
    const char *kind;        /* "generic", "cache" or "vendor" */
    struct pmu_event event;  /* what pmu_parse_events() makes of the name, for both rings */
};

/* Calls back for each name that this CPU can count, generic ones first. Loaded tables add those of
 * Zen's L3, which are PMU_NOT_SUPPORTED, with the `extra_msr` PMU_MSR_AMD_L3_CTL0. */
void pmu_list_events(const struct pmu_caps *caps, const struct pmu_event_tables *tables,
                     void (*each)(void *context, const struct pmu_named_event *event),
                     void *context);

#ifdef __cplusplus
}
#endif

#endif
