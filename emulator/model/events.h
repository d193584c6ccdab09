/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the modelled core can observe, and which event codes ask for it. */
#ifndef PMU_EVENTS_H
#define PMU_EVENTS_H

/* Within each group the signals are disjoint, so any event is the sum of a set of them. */
typedef enum Signal {
    SIGNAL_INSTRUCTION,
    SIGNAL_CYCLE,
    SIGNAL_REFERENCE_CYCLE,
    SIGNAL_SMI,

    SIGNAL_SLOT_RETIRING,
    SIGNAL_SLOT_FRONT_END,
    SIGNAL_SLOT_BAD_SPECULATION,
    SIGNAL_SLOT_BACK_END,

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

    SIGNAL_COUNT
} Signal;

#define SIGNAL(name) (1u << SIGNAL_##name)
#define SIGNALS_SLOTS                                                                              \
    (SIGNAL(SLOT_RETIRING) | SIGNAL(SLOT_FRONT_END) | SIGNAL(SLOT_BAD_SPECULATION) |               \
     SIGNAL(SLOT_BACK_END))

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
    uint32_t signals;
    uint32_t divisor, multiplier;
} Event;

struct Pmu;

/* What general counter `index` counts under this event select. No signals: it stands still. */
Event event_of_selector(const struct Pmu *pmu, unsigned index, uint64_t selector);
Event event_of_fixed_counter(unsigned index);

#endif
