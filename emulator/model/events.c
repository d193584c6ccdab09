/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event codes, from Intel's event lists and AMD's programming references. */
#include "qemu/osdep.h"

#include "pmu.h"

#define IN(name) IN_##name = 1 << DIALECT_##name

enum {
    IN(CORE2),
    IN(NEHALEM),
    IN(ICELAKE),
    IN(SILVERMONT),
    IN(GRACEMONT),
    IN(ZHAOXIN),
    IN(K7),
    IN(BULLDOZER),
    IN(ZEN),
    IN(ZEN4),
#define DIALECTS(name, members) name = (members),
#include "dialects.def"
};

#define NEVER         0
#define CONDITIONAL   SIGNALS(NOT_TAKEN, CONDITIONAL_TAKEN)
#define CALLS         SIGNALS(CALL, INDIRECT_CALL)
#define NEAR_TAKEN    SIGNALS(CONDITIONAL_TAKEN, RETURN)
#define BRANCH_MISSES SIGNALS(CONDITIONAL_MISS, RETURN_MISS)
#define MEMORY_SLOTS  SIGNALS(SLOT_LOAD, SLOT_STORE)

#define LOADS           SIGNALS(LOAD_L1, LOAD_MEMORY)
#define L1_LOAD_MISSES  SIGNALS(LOAD_L2, LOAD_MEMORY)
#define L2_LOAD_MISSES  SIGNALS(LOAD_LLC, LOAD_MEMORY)
#define STORES          SIGNALS(STORE_L1, STORE_MEMORY)
#define L1_STORE_MISSES SIGNALS(STORE_L2, STORE_MEMORY)
#define FETCHES         SIGNALS(FETCH_L1, FETCH_MEMORY)
#define L1_FETCH_MISSES SIGNALS(FETCH_L2, FETCH_MEMORY)
#define L2_FETCH_MISSES SIGNALS(FETCH_LLC, FETCH_MEMORY)
#define PREFETCHES      SIGNALS(PREFETCH_LLC, PREFETCH_MEMORY)
#define L1_MISSES       (L1_LOAD_MISSES | L1_STORE_MISSES)
#define L2_MISSES       (L2_LOAD_MISSES | SIGNALS(STORE_LLC, STORE_MEMORY))
#define LLC_MISSES      (SIGNAL(LOAD_MEMORY) | SIGNAL(STORE_MEMORY))
#define ALL_L2_MISSES   (L2_MISSES | L2_FETCH_MISSES | PREFETCHES)
#define ALL_LLC_MISSES  (LLC_MISSES | SIGNAL(FETCH_MEMORY) | SIGNAL(PREFETCH_MEMORY))
#define DATA_WALKS      (SIGNAL(LOAD_WALK) | SIGNAL(STORE_WALK))

#define ANY             0x100
#define UNHALTED_CYCLES 0x3c /* with a unit mask, of the bus */

typedef struct EventRow {
    enum {
        ROW_EVENT,
        ROW_PART,
        ROW_MASKED,
        ROW_CYCLES,
        ROW_OFFCORE,
        ROW_LATENCY,
        ROW_L3
    } kind;
    uint32_t dialects;
    uint16_t code, unit_mask, counter_mask;
    uint64_t signals;
    Setting filter;
} EventRow;

static const EventRow rows[] = {
#define EVENT(dialects, code, mask, signals) {ROW_EVENT, dialects, code, mask, 0, signals},
#define PART(dialects, code, bits, signals)  {ROW_PART, dialects, code, bits, 0, signals},
#define L3(dialects, code, mask, signals)    {ROW_L3, dialects, code, mask, 0, signals},
#define MASKED(...)                          {ROW_MASKED, __VA_ARGS__},
#define CYCLES(...)                          {ROW_CYCLES, __VA_ARGS__},
#define OFFCORE(dialects, code, mask, which) {ROW_OFFCORE, dialects, code, mask, .filter = (which)},
#define LATENCY(dialects, code, mask)        {ROW_LATENCY, dialects, code, mask},
#include "events.def"
};

/* Unit mask and code, in the order of CPUID leaf 0xA EBX. */
static const uint16_t architectural_events[] = {
    0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
};

static bool is_absent(const Core *core, unsigned encoding)
{
    for (size_t i = 0; i < ARRAY_SIZE(architectural_events); i++) {
        if (encoding == architectural_events[i]) {
            return core->absent_events & BIT(i);
        }
    }
    return false;
}

/* Family 15h wires each unit's events to some counters only (BKDG, "Core performance counters"). */
static uint32_t bulldozer_counters(unsigned code)
{
    const uint32_t low = 0x07;
    const uint32_t high = 0x38;

    switch (code & 0xf0) {
    case 0x00 ... 0x10:
        return high;
    case 0x20 ... 0x50:
        return code == 0x46 ? low : low | high;
    case 0x60 ... 0x90:
    case 0xd0:
        return low;
    case 0xc0:
        return low | high;
    default:
        return 0;
    }
}

/* The first big core with ten counters. */
static bool is_lion_cove_or_later(const Core *core)
{
    return (BIT(core->dialect) & BIG_CORES) && core->general > 0xff;
}

static uint32_t allowed_counters(const Core *core, unsigned code)
{
    if (core->dialect == DIALECT_BULLDOZER) {
        return bulldozer_counters(code);
    }
    /* Until Lion Cove, memory events reach only the first four. */
    if ((BIT(core->dialect) & BIG_CORES) && !is_lion_cove_or_later(core) && code >= 0xd0 &&
        code <= 0xd2) {
        return 0x0f;
    }
    return UINT32_MAX;
}

/* Only two kinds of request, any response, and the L3's hits and misses. */
static Event offcore_event(const Core *core, uint64_t filter)
{
    const uint64_t demand_read = BIT(0);
    const uint64_t demand_ownership = BIT(1);
    const uint64_t any_response = BIT(16);
    const uint64_t hits =
        is_lion_cove_or_later(core) ? MAKE_64BIT_MASK(21, 4) : MAKE_64BIT_MASK(18, 3);
    const uint64_t misses =
        is_lion_cove_or_later(core) ? MAKE_64BIT_MASK(25, 5) : MAKE_64BIT_MASK(22, 8);
    uint64_t requests =
        (filter & demand_read ? LOADS : 0) | (filter & demand_ownership ? STORES : 0);

    if (filter & any_response || (filter & hits && filter & misses)) {
        return (Event){requests & L2_MISSES};
    }
    return (Event){requests & (filter & hits ? L2_MISSES & ~LLC_MISSES : LLC_MISSES)};
}

static bool row_matches(const EventRow *row, uint64_t selector)
{
    bool needs_counter_mask = row->kind == ROW_MASKED || row->kind == ROW_CYCLES;

    if (row->kind == ROW_PART ||
        (row->unit_mask != ANY && row->unit_mask != extract64(selector, 8, 8))) {
        return false;
    }
    /* A second unit mask on its own names a part of the event, not the whole. */
    if (row->dialects & INTEL && !row->unit_mask && extract64(selector, 40, 8)) {
        return false;
    }
    return !needs_counter_mask ||
           (row->counter_mask == extract64(selector, 24, 8) && !(selector & SELECT_INVERT));
}

static Event event_of_row(const Pmu *pmu, unsigned index, const EventRow *row)
{
    if (row->kind == ROW_LATENCY) {
        return (Event){pebs_slow_loads(pmu, index), .is_load_latency = true};
    }
    if (row->kind == ROW_OFFCORE) {
        return offcore_event(pmu->core, pmu->settings[row->filter]);
    }
    if ((row->dialects & INTEL) && row->code == UNHALTED_CYCLES && row->unit_mask) {
        return (Event){row->signals, pmu->core->bus_divisor};
    }
    return (Event){row->signals, row->kind == ROW_CYCLES ? pmu->core->width : 1,
                   .includes_threshold = row->counter_mask};
}

Event event_of_selector(const Pmu *pmu, unsigned index, uint64_t selector)
{
    const Core *core = pmu->core;
    unsigned code = extract64(selector, 0, 8);
    Event parts = {0};

    if (core_is_amd(core)) {
        code |= extract64(selector, 32, 4) << 8;
    } else if (selector & SELECT_IN_TX) {
        return (Event){0}; /* no lock is ever elided, so there are no transactions */
    }
    if (is_absent(core, extract64(selector, 0, 16)) ||
        !(allowed_counters(core, code) & BIT(index))) {
        return (Event){0};
    }
    for (const EventRow *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
        if (row->kind == ROW_L3 || row->code != code || !(row->dialects & BIT(core->dialect))) {
            continue;
        }
        if (row_matches(row, selector)) {
            return event_of_row(pmu, index, row);
        }
        if (row->kind == ROW_PART && row->unit_mask & extract64(selector, 8, 8)) {
            parts.signals |= row->signals;
        }
    }
    return parts;
}

/* It counts for no core unless one is chosen, in the top byte. */
Event event_of_l3_selector(const Pmu *pmu, uint64_t selector)
{
    for (const EventRow *row = rows; selector >> 56 && row < rows + ARRAY_SIZE(rows); row++) {
        if (row->kind == ROW_L3 && row->dialects & BIT(pmu->core->dialect) &&
            (row->unit_mask << 8 | row->code) == extract64(selector, 0, 16)) {
            return (Event){row->signals};
        }
    }
    return (Event){0};
}

Event event_of_fixed_counter(unsigned index)
{
    static const uint64_t signals[MAX_FIXED] = {
        SIGNAL(INSTRUCTION),     SIGNAL(CYCLE),     SIGNAL(REFERENCE_CYCLE), SIGNALS_SLOTS,
        SIGNALS_BAD_SPECULATION, SIGNALS_FRONT_END, SIGNALS_RETIRING,
    };

    return (Event){signals[index]};
}
