/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the modelled core can observe, and which event codes ask for it. */
#ifndef PMU_EVENTS_H
#define PMU_EVENTS_H

/* Within each group the signals are disjoint, so any event is the sum of a set of them. */
typedef enum Signal {
    /* These cost next to nothing. */
    SIGNAL_INSTRUCTION,
    SIGNAL_BRANCH,
    SIGNAL_SMI,
    SIGNAL_CLEAR, /* an instruction faulted, or had to start again */

    SIGNAL_NOT_TAKEN,
    SIGNAL_CONDITIONAL_TAKEN,
    SIGNAL_JUMP,
    SIGNAL_INDIRECT_JUMP,
    SIGNAL_CALL,
    SIGNAL_INDIRECT_CALL,
    SIGNAL_RETURN,
    SIGNAL_FAR_BRANCH,

    SIGNAL_CONDITIONAL_MISS,
    SIGNAL_INDIRECT_MISS,
    SIGNAL_RETURN_MISS,

    /* Accesses by the level that served them, nearest first, then their page walks. */
    SIGNAL_LOAD_L1,
    SIGNAL_LOAD_L2,
    SIGNAL_LOAD_LLC,
    SIGNAL_LOAD_MEMORY,
    SIGNAL_LOAD_WALK,
    SIGNAL_STORE_L1,
    SIGNAL_STORE_L2,
    SIGNAL_STORE_LLC,
    SIGNAL_STORE_MEMORY,
    SIGNAL_STORE_WALK,
    SIGNAL_FETCH_L1,
    SIGNAL_FETCH_L2,
    SIGNAL_FETCH_LLC,
    SIGNAL_FETCH_MEMORY,
    SIGNAL_FETCH_WALK,

    /* Lines that the prefetcher brought into L2, where an access then found them. */
    SIGNAL_PREFETCH_LLC,
    SIGNAL_PREFETCH_MEMORY,

    /* From here on they need the pipeline. */
    SIGNAL_CYCLE,
    SIGNAL_REFERENCE_CYCLE,
    SIGNAL_FUSED, /* a branch that shared a slot with the instruction before it */

    /* Every issue slot is one of these. First those that retire: */
    SIGNAL_SLOT_SIMPLE,    /* an instruction that takes one */
    SIGNAL_SLOT_COMPLEX,   /* the first of one that takes up to four */
    SIGNAL_SLOT_FURTHER,   /* its others */
    SIGNAL_SLOT_MICROCODE, /* all of one that takes more */
    /* bad speculation: */
    SIGNAL_SLOT_WRONG_PATH,
    SIGNAL_SLOT_RECOVERY,
    /* the front end: */
    SIGNAL_SLOT_FETCH_LATENCY,
    SIGNAL_SLOT_FETCH_BANDWIDTH,
    /* and the back end, by what the oldest instruction waited for: */
    SIGNAL_SLOT_LOAD,
    SIGNAL_SLOT_STORE,
    SIGNAL_SLOT_PORT,
    SIGNAL_SLOT_DEPENDENCY,
    SIGNAL_SLOT_SERIALISING,

    SIGNAL_COUNT
} Signal;

#define SIGNAL(name)         BIT_ULL(SIGNAL_##name)
#define SIGNALS(first, last) MAKE_64BIT_MASK(SIGNAL_##first, SIGNAL_##last + 1 - SIGNAL_##first)

#define SIGNALS_RETIRING        SIGNALS(SLOT_SIMPLE, SLOT_MICROCODE)
#define SIGNALS_BAD_SPECULATION SIGNALS(SLOT_WRONG_PATH, SLOT_RECOVERY)
#define SIGNALS_FRONT_END       SIGNALS(SLOT_FETCH_LATENCY, SLOT_FETCH_BANDWIDTH)
#define SIGNALS_BACK_END        SIGNALS(SLOT_LOAD, SLOT_SERIALISING)
#define SIGNALS_SLOTS           SIGNALS(SLOT_SIMPLE, SLOT_SERIALISING)

/* A family of cores that share event codes. */
typedef enum Dialect {
    DIALECT_NONE,
    DIALECT_CORE2,
    DIALECT_NEHALEM, /* to Skylake */
    DIALECT_ICELAKE, /* and later big cores */
    DIALECT_SILVERMONT,
    DIALECT_GRACEMONT,
    DIALECT_ZHAOXIN,
    DIALECT_K7, /* to family 16h */
    DIALECT_BULLDOZER,
    DIALECT_ZEN,
    DIALECT_ZEN4,
    DIALECT_COUNT
} Dialect;

/* A counter advances by `multiplier` for every `divisor` occurrences of any of `signals`. Where
 * either is 0, it stands for 1. */
typedef struct Event {
    uint64_t signals;
    uint32_t divisor, multiplier;
    bool includes_threshold; /* the select's counter mask and edge bit are part of its meaning */
    bool is_load_latency;
} Event;

struct Pmu;

/* What general counter `index` counts under this event select. No signals: it stands still. */
Event event_of_selector(const struct Pmu *pmu, unsigned index, uint64_t selector);
Event event_of_l3_selector(const struct Pmu *pmu, uint64_t selector);
Event event_of_fixed_counter(unsigned index);

#endif
