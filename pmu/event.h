/*
 * An event is plain data: what to count, and where this CPU can count it.
 *
 * Make one with pmu_event_generic() or pmu_event_raw(), which fill in every member and apply the
 * CPU's constraints. A parser or name table may then:
 *   - set `extra_value` (offcore_rsp=, ldlat=, frontend=) if `extra_msr` is not 0;
 *   - narrow `slots` with pmu_event_restrict(), and set `alone` and `group`;
 *   - set `status` and `note` to mark a substitute, or call pmu_event_unsupported().
 * To change `select` or `rings`, make the event again.
 */
#ifndef PMU_EVENT_H
#define PMU_EVENT_H

#include "cpu.h"

/* The event-select register. Bits 7:0 are the event and 15:8 the unit mask. */
#define PMU_SELECT_EVENT           (PMU_ONE * 0x00ff)
#define PMU_SELECT_UMASK           (PMU_ONE * 0xff00)
#define PMU_SELECT_CODE            (PMU_SELECT_UMASK | PMU_SELECT_EVENT)
#define PMU_SELECT_USR             (PMU_ONE << 16)
#define PMU_SELECT_OS              (PMU_ONE << 17)
#define PMU_SELECT_EDGE            (PMU_ONE << 18)
#define PMU_SELECT_PIN_CONTROL     (PMU_ONE << 19)
#define PMU_SELECT_INTERRUPT       (PMU_ONE << 20)
#define PMU_SELECT_ANY_THREAD      (PMU_ONE << 21)
#define PMU_SELECT_ENABLE          (PMU_ONE << 22)
#define PMU_SELECT_INVERT          (PMU_ONE << 23)
#define PMU_SELECT_THRESHOLD_SHIFT 24
#define PMU_SELECT_THRESHOLD       (PMU_ONE * 0xff << PMU_SELECT_THRESHOLD_SHIFT)
#define PMU_SELECT_IN_TX           (PMU_ONE << 32)        /* Intel */
#define PMU_SELECT_IN_TX_CP        (PMU_ONE << 33)        /* Intel */
#define PMU_SELECT_EQUAL           (PMU_ONE << 36)        /* Intel */
#define PMU_SELECT_UMASK2          (PMU_ONE * 0xff << 40) /* Intel */
#define PMU_SELECT_EVENT_HIGH      (PMU_ONE * 0xf << 32)  /* AMD: event bits 11:8 */
#define PMU_SELECT_GUEST_ONLY      (PMU_ONE << 40)        /* AMD */
#define PMU_SELECT_HOST_ONLY       (PMU_ONE << 41)        /* AMD */

enum pmu_rings {
    PMU_RING_USER = 1,
    PMU_RING_KERNEL = 2,
    PMU_RING_ALL = 3,
};

enum pmu_generic {
    PMU_INSTRUCTIONS,
    PMU_CYCLES,
    PMU_REF_CYCLES,
    PMU_CACHE_REFERENCES,
    PMU_CACHE_MISSES,
    PMU_BRANCHES,
    PMU_BRANCH_MISSES,
    PMU_BUS_CYCLES,
    PMU_STALLED_FRONTEND,
    PMU_STALLED_BACKEND,
    PMU_GENERIC_EVENTS,
    PMU_NOT_GENERIC = PMU_GENERIC_EVENTS,
};

/* The first seven generic events are the default set. */
enum {
    PMU_DEFAULT_EVENTS = PMU_BRANCH_MISSES + 1
};

enum pmu_status {
    PMU_COUNTED,
    PMU_SUBSTITUTE,    /* something close is counted; the note says what */
    PMU_NOT_SUPPORTED, /* this CPU has no such event; the note says why */
    PMU_NOT_COUNTED,   /* only in a placement: it had no counter, or no valid reading */
};

struct pmu_event {
    uint64_t select; /* without the ring, interrupt and enable bits; 0 for a clock */
    unsigned rings;  /* enum pmu_rings */
    uint32_t slots;  /* where the CPU allows it; the planner also looks at caps.usable */

    uint32_t extra_msr;   /* a filter register that the event needs, or 0 */
    uint32_t twin_msr;    /* a second such register that would do as well, or 0 */
    uint64_t extra_value; /* for whichever is used */
    uint64_t twin_select; /* the `select` that goes with `twin_msr` */

    unsigned group; /* neighbours with one nonzero number are counted together or not at all */
    bool alone;     /* no other general counter may run beside it */
    bool paired;    /* takes an even counter and the next (Zen's merged counters) */

    enum pmu_generic generic; /* also set for a raw code that equals a generic event's */
    enum pmu_status status;
    const char *note; /* static; for a counted event NULL, or a caveat such as an erratum */

    unsigned precision; /* how many of perf's `p` it has, or PMU_MOST_PRECISE for its `P` */
};

enum {
    PMU_MOST_PRECISE = 4
};

/* perf's name for a generic event: "instructions", "stalled-cycles-frontend". */
const char *pmu_generic_name(enum pmu_generic generic);

/* "counted", "substitute", "not-supported" or "not-counted". */
const char *pmu_status_name(enum pmu_status status);

/* This CPU's best way to count a generic event with the counters in caps->usable. */
void pmu_event_generic(const struct pmu_caps *caps, enum pmu_generic generic, unsigned rings,
                       struct pmu_event *event);

/*
 * The event with this select value, whose ring, interrupt and enable bits are ignored. A bit that
 * the CPU lacks makes it PMU_NOT_SUPPORTED. On Intel, event 0 with unit mask n + 1 names fixed
 * counter n (0x0300 reference cycles, 0x0400 slots), as in Intel's lists and in Linux.
 */
void pmu_event_raw(const struct pmu_caps *caps, uint64_t select, unsigned rings,
                   struct pmu_event *event);

/* Keeps an event off all general counters but these; a fixed counter that it has stays allowed. */
void pmu_event_restrict(struct pmu_event *event, uint32_t general_counters);

/* Marks an event as one that this CPU cannot count. `reason` must outlive it. */
void pmu_event_unsupported(struct pmu_event *event, const char *reason);

#endif
