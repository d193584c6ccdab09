/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event codes, from Intel's event lists and AMD's programming references. */
#include "qemu/osdep.h"

#include "pmu.h"

#define IN(name)   (1u << DIALECT_##name)
#define BIG_CORES  (IN(NEHALEM) | IN(ICELAKE))
#define ATOMS      (IN(SILVERMONT) | IN(GRACEMONT))
#define L2_IS_LAST (IN(CORE2) | IN(SILVERMONT))
#define INTEL      (IN(CORE2) | BIG_CORES | ATOMS)
#define BEFORE_ZEN (IN(K7) | IN(BULLDOZER))
#define ZENS       (IN(ZEN) | IN(ZEN4))
#define AMD        (BEFORE_ZEN | ZENS)

#define CONDITIONAL (SIGNAL(NOT_TAKEN) | SIGNAL(CONDITIONAL_TAKEN))
#define CALLS       (SIGNAL(CALL) | SIGNAL(INDIRECT_CALL))
#define NEAR_TAKEN                                                                                 \
    (SIGNAL(CONDITIONAL_TAKEN) | SIGNAL(JUMP) | SIGNAL(INDIRECT_JUMP) | CALLS | SIGNAL(RETURN))
#define BRANCHES      (SIGNAL(NOT_TAKEN) | NEAR_TAKEN | SIGNAL(FAR_BRANCH))
#define BRANCH_MISSES (SIGNAL(CONDITIONAL_MISS) | SIGNAL(INDIRECT_MISS) | SIGNAL(RETURN_MISS))

#define L2_LOAD_MISSES  (SIGNAL(LOAD_LLC) | SIGNAL(LOAD_MEMORY))
#define L1_LOAD_MISSES  (SIGNAL(LOAD_L2) | L2_LOAD_MISSES)
#define LOADS           (SIGNAL(LOAD_L1) | L1_LOAD_MISSES)
#define L2_STORE_MISSES (SIGNAL(STORE_LLC) | SIGNAL(STORE_MEMORY))
#define L1_STORE_MISSES (SIGNAL(STORE_L2) | L2_STORE_MISSES)
#define STORES          (SIGNAL(STORE_L1) | L1_STORE_MISSES)
#define L1_MISSES       (L1_LOAD_MISSES | L1_STORE_MISSES)
#define L2_MISSES       (L2_LOAD_MISSES | L2_STORE_MISSES)
#define LLC_MISSES      (SIGNAL(LOAD_MEMORY) | SIGNAL(STORE_MEMORY))
#define WALKS           (SIGNAL(LOAD_WALK) | SIGNAL(STORE_WALK))

#define ANY_MASK                  0x100
#define UNHALTED_REFERENCE_CYCLES 0x013c

typedef struct EventRow {
    uint32_t dialects;
    uint16_t code, unit_mask;
    Event event;
} EventRow;

/* The first row that matches is taken. */
static const EventRow rows[] = {
    {INTEL | IN(ZHAOXIN), 0xc0, 0x00, {SIGNAL(INSTRUCTION)}},
    {INTEL, 0x3c, 0x00, {SIGNAL(CYCLE)}},
    {L2_IS_LAST, 0x2e, 0x4f, {L1_MISSES}},
    {INTEL, 0x2e, 0x4f, {L2_MISSES}},
    {INTEL, 0x2e, 0x41, {LLC_MISSES}},
    {INTEL, 0xc4, 0x00, {BRANCHES}},
    {INTEL, 0xc5, 0x00, {BRANCH_MISSES}},
    {IN(ICELAKE) | IN(GRACEMONT), 0xa4, 0x01, {SIGNALS_SLOTS}},
    {IN(ICELAKE) | IN(GRACEMONT), 0xa4, 0x02, {SIGNAL(SLOT_BACK_END)}},
    {IN(ICELAKE) | IN(GRACEMONT), 0x73, 0x00, {SIGNAL(SLOT_BAD_SPECULATION)}},
    {BIG_CORES | IN(GRACEMONT), 0x9c, 0x01, {SIGNAL(SLOT_FRONT_END)}},
    {INTEL, 0xc2, ANY_MASK, {SIGNAL(SLOT_RETIRING)}},

    {IN(CORE2), 0x40, ANY_MASK, {LOADS}},
    {IN(CORE2), 0x41, ANY_MASK, {STORES}},
    {IN(CORE2), 0x45, ANY_MASK, {L1_MISSES}},
    {IN(CORE2), 0x08, ANY_MASK, {WALKS}},
    {IN(CORE2), 0xc0, 0x01, {LOADS}},
    {IN(CORE2), 0xc0, 0x02, {STORES}},

    {BIG_CORES, 0xc0, 0x01, {SIGNAL(INSTRUCTION)}},
    {BIG_CORES, 0x0e, 0x01, {SIGNAL(SLOT_RETIRING)}},
    {BIG_CORES, 0xb1, ANY_MASK, {SIGNAL(SLOT_RETIRING)}},
    {BIG_CORES, 0xa3, 0x04, {SIGNAL(SLOT_BACK_END)}},
    {BIG_CORES, 0xc4, 0x02, {CALLS}},
    {BIG_CORES, 0xc4, 0x08, {SIGNAL(RETURN)}},
    {BIG_CORES, 0xc4, 0x10, {SIGNAL(NOT_TAKEN)}},
    {BIG_CORES, 0xc4, 0x20, {NEAR_TAKEN}},
    {BIG_CORES, 0xc4, 0x40, {SIGNAL(FAR_BRANCH)}},
    {BIG_CORES, 0x51, 0x01, {L1_MISSES}},
    {BIG_CORES, 0x24, 0x3f, {L2_MISSES}},
    {BIG_CORES, 0x24, 0x21, {L2_LOAD_MISSES}},
    {BIG_CORES, 0x24, 0xe1, {L1_LOAD_MISSES}},
    {BIG_CORES, 0x24, 0xff, {L1_MISSES}},
    {BIG_CORES | ATOMS, 0xd1, 0x01, {SIGNAL(LOAD_L1)}},
    {BIG_CORES | ATOMS, 0xd1, 0x02, {SIGNAL(LOAD_L2)}},
    {BIG_CORES | ATOMS, 0xd1, 0x04, {SIGNAL(LOAD_LLC)}},
    {BIG_CORES | ATOMS, 0xd1, 0x08, {L1_LOAD_MISSES}},
    {BIG_CORES | ATOMS, 0xd1, 0x10, {L2_LOAD_MISSES}},
    {BIG_CORES, 0xd1, 0x20, {SIGNAL(LOAD_MEMORY)}},
    {BIG_CORES | ATOMS, 0xd0, 0x81, {LOADS}},
    {BIG_CORES | ATOMS, 0xd0, 0x82, {STORES}},
    {BIG_CORES | ATOMS, 0xd0, 0x83, {LOADS | STORES}},
    {BIG_CORES | ATOMS, 0xd0, 0x11, {SIGNAL(LOAD_WALK)}},
    {BIG_CORES | ATOMS, 0xd0, 0x12, {SIGNAL(STORE_WALK)}},
    {BIG_CORES | ATOMS, 0x08, 0x0e, {SIGNAL(LOAD_WALK)}},
    {BIG_CORES | ATOMS, 0x49, 0x0e, {SIGNAL(STORE_WALK)}},

    {IN(NEHALEM), 0xc4, 0x01, {CONDITIONAL}},
    {IN(NEHALEM), 0xc4, 0x04, {BRANCHES}},
    {IN(NEHALEM), 0xc5, 0x01, {SIGNAL(CONDITIONAL_MISS)}},
    {IN(NEHALEM), 0xc5, 0x04, {BRANCH_MISSES}},
    {IN(NEHALEM), 0x89, 0x7f, {BRANCH_MISSES}},
    {IN(NEHALEM), 0x08, 0x01, {SIGNAL(LOAD_WALK)}},
    {IN(NEHALEM), 0x49, 0x01, {SIGNAL(STORE_WALK)}},

    {IN(ICELAKE), 0xc4, 0x01, {SIGNAL(CONDITIONAL_TAKEN)}},
    {IN(ICELAKE), 0xc4, 0x11, {CONDITIONAL}},
    {IN(ICELAKE), 0xc4, 0x80, {SIGNAL(INDIRECT_JUMP) | SIGNAL(INDIRECT_CALL)}},
    {IN(ICELAKE), 0xc5, 0x11, {SIGNAL(CONDITIONAL_MISS)}},
    {IN(ICELAKE), 0xc5, 0x80, {SIGNAL(INDIRECT_MISS)}},
    {IN(ICELAKE), 0xae, 0x01, {SIGNAL(SLOT_RETIRING)}},
    {IN(ICELAKE), 0x12, 0x0e, {SIGNAL(LOAD_WALK)}},
    {IN(ICELAKE), 0x13, 0x0e, {SIGNAL(STORE_WALK)}},

    {ATOMS, 0xc4, 0x7e, {CONDITIONAL}},
    {ATOMS, 0xc4, 0xfe, {SIGNAL(CONDITIONAL_TAKEN)}},
    {ATOMS, 0xc4, 0xf9, {CALLS}},
    {ATOMS, 0xc4, 0xf7, {SIGNAL(RETURN)}},
    {ATOMS, 0xc4, 0xbf, {SIGNAL(FAR_BRANCH)}},
    {ATOMS, 0xc5, 0x7e, {SIGNAL(CONDITIONAL_MISS)}},
    {IN(GRACEMONT), 0xd1, 0x40, {L1_LOAD_MISSES}},
    {IN(GRACEMONT), 0x71, 0x00, {SIGNAL(SLOT_FRONT_END)}},
    {IN(GRACEMONT), 0x74, 0x00, {SIGNAL(SLOT_BACK_END)}},

    {IN(ZHAOXIN), 0x82, 0x00, {SIGNAL(CYCLE)}},
    {IN(ZHAOXIN), 0x83, 0x00, {SIGNAL(REFERENCE_CYCLE)}},
    {IN(ZHAOXIN), 0x15, 0x05, {L2_MISSES}},
    {IN(ZHAOXIN), 0x1a, 0x05, {LLC_MISSES}},
    {IN(ZHAOXIN), 0x00, 0x07, {BRANCHES}},
    {IN(ZHAOXIN), 0x28, 0x00, {BRANCHES}},
    {IN(ZHAOXIN), 0x09, 0x07, {BRANCH_MISSES}},
    {IN(ZHAOXIN), 0x29, 0x00, {BRANCH_MISSES}},

    {AMD, 0xc0, ANY_MASK, {SIGNAL(INSTRUCTION)}},
    {AMD, 0x76, ANY_MASK, {SIGNAL(CYCLE)}},
    {AMD, 0xc1, ANY_MASK, {SIGNAL(SLOT_RETIRING)}},
    {AMD, 0xc2, ANY_MASK, {BRANCHES}},
    {AMD, 0xc3, ANY_MASK, {BRANCH_MISSES}},
    {AMD, 0xc4, ANY_MASK, {NEAR_TAKEN | SIGNAL(FAR_BRANCH)}},
    {AMD, 0xc6, ANY_MASK, {SIGNAL(FAR_BRANCH)}},
    {AMD, 0xc8, ANY_MASK, {SIGNAL(RETURN)}},
    {AMD, 0xc9, ANY_MASK, {SIGNAL(RETURN_MISS)}},
    {AMD, 0x40, ANY_MASK, {LOADS | STORES}},
    {AMD, 0x41, ANY_MASK, {L1_MISSES}},

    {BEFORE_ZEN, 0x7d, ANY_MASK, {L1_MISSES}},
    {BEFORE_ZEN, 0x7e, ANY_MASK, {L2_MISSES}},
    {BEFORE_ZEN, 0x46, ANY_MASK, {WALKS}},
    {BEFORE_ZEN, 0xd0, ANY_MASK, {SIGNAL(SLOT_FRONT_END), SLOTS_PER_CYCLE}},
    {BEFORE_ZEN, 0xd1, ANY_MASK, {SIGNAL(SLOT_BACK_END), SLOTS_PER_CYCLE}},

    {ZENS, 0x60, ANY_MASK, {L1_MISSES}},
    {ZENS, 0x64, 0x09, {L2_MISSES}},
    {ZENS, 0x29, 0x01, {LOADS}},
    {ZENS, 0x29, 0x02, {STORES}},
    {ZENS, 0x29, 0x07, {LOADS | STORES}},
    {ZENS, 0x43, 0x48, {LLC_MISSES}},
    {ZENS, 0x44, 0x48, {LLC_MISSES}},
    {ZENS, 0x45, ANY_MASK, {WALKS}},
    {ZENS, 0x2b, ANY_MASK, {SIGNAL(SMI)}},
    {ZENS, 0xca, ANY_MASK, {SIGNAL(INDIRECT_MISS)}},
    {ZENS, 0xd1, ANY_MASK, {CONDITIONAL}},
    {ZENS, 0xa9, ANY_MASK, {SIGNAL(SLOT_FRONT_END), SLOTS_PER_CYCLE}},
    {IN(ZEN), 0x87, 0x02, {SIGNAL(SLOT_FRONT_END), SLOTS_PER_CYCLE}},
    {IN(ZEN), 0x87, 0x01, {SIGNAL(SLOT_BACK_END), SLOTS_PER_CYCLE}},
    {IN(ZEN4), 0x120, 0x01, {SIGNAL(REFERENCE_CYCLE)}},
};

/* Unit mask and code, in the order of CPUID leaf 0xA EBX. */
static const uint16_t architectural_events[] = {
    0x003c, 0x00c0, UNHALTED_REFERENCE_CYCLES, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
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

static uint32_t allowed_counters(const Core *core, unsigned code)
{
    if (core->dialect == DIALECT_BULLDOZER) {
        return bulldozer_counters(code);
    }
    /* Until Lion Cove, the first with ten counters, memory events reach only the first four. */
    if ((BIT(core->dialect) & BIG_CORES) && core->general <= 0xff && code >= 0xd0 && code <= 0xd2) {
        return 0x0f;
    }
    return UINT32_MAX;
}

/* The filter register that goes with an off-core response event, or SETTING_COUNT. */
static Setting offcore_filter(const Core *core, unsigned encoding)
{
    if (!(BIT(core->dialect) & (BIG_CORES | ATOMS))) {
        return SETTING_COUNT;
    }
    switch (encoding) {
    case 0x01b7:
    case 0x012a:
        return SETTING_OFFCORE_0;
    case 0x01bb:
    case 0x02b7:
    case 0x012b:
        return SETTING_OFFCORE_1;
    default:
        return SETTING_COUNT;
    }
}

/* Only the bits that the generations agree on: two kinds of request, and any response or a hit. */
static Event offcore_event(uint64_t filter)
{
    const uint64_t demand_read = BIT(0);
    const uint64_t demand_ownership = BIT(1);
    const uint64_t any_response_or_hit = BIT(16) | MAKE_64BIT_MASK(18, 3);
    uint32_t requests =
        (filter & demand_read ? LOADS : 0) | (filter & demand_ownership ? STORES : 0);

    return (Event){requests & (filter & any_response_or_hit ? L2_MISSES : LLC_MISSES)};
}

Event event_of_selector(const Pmu *pmu, unsigned index, uint64_t selector)
{
    const Core *core = pmu->core;
    unsigned code = extract64(selector, 0, 8);
    unsigned unit_mask = extract64(selector, 8, 8);
    unsigned encoding = extract64(selector, 0, 16);
    Setting filter = offcore_filter(core, encoding);

    if (core_is_amd(core)) {
        code |= extract64(selector, 32, 4) << 8;
    } else if (selector & SELECT_IN_TX) {
        return (Event){0}; /* no lock is ever elided, so there are no transactions */
    }
    if (is_absent(core, encoding) || !(allowed_counters(core, code) & BIT(index))) {
        return (Event){0};
    }
    if (filter != SETTING_COUNT) {
        return offcore_event(pmu->settings[filter]);
    }
    if ((BIT(core->dialect) & INTEL) && encoding == UNHALTED_REFERENCE_CYCLES) {
        return (Event){SIGNAL(REFERENCE_CYCLE), core->bus_divisor};
    }
    for (const EventRow *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
        if (row->code == code && (row->dialects & BIT(core->dialect)) &&
            (row->unit_mask == unit_mask || row->unit_mask == ANY_MASK)) {
            return row->event;
        }
    }
    return (Event){0};
}

Event event_of_fixed_counter(unsigned index)
{
    static const uint32_t signals[MAX_FIXED] = {
        SIGNAL(INSTRUCTION),          SIGNAL(CYCLE),
        SIGNAL(REFERENCE_CYCLE),      SIGNALS_SLOTS,
        SIGNAL(SLOT_BAD_SPECULATION), SIGNAL(SLOT_FRONT_END),
        SIGNAL(SLOT_RETIRING),
    };

    return (Event){signals[index]};
}
