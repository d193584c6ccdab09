/* From a generic event or a select value to a struct pmu_event. Codes are unit mask, then event. */
#include "event.h"
#include "internal/constraints.h"
#include "internal/cores.h"
#include "internal/support.h"
#include "registers.h"

#define CYCLES_WITH_NONE (PMU_SELECT_INVERT | UINT64_C(1) << PMU_SELECT_THRESHOLD_SHIFT)
#define CONTROL_BITS     (PMU_SELECT_USR | PMU_SELECT_OS | PMU_SELECT_INTERRUPT | PMU_SELECT_ENABLE)
#define FIXED_CODE(n)    (((n) + 1) << 8) /* names a fixed counter; never goes into a select */

enum {
    ZEN_PAIRED_EVENT = 0x003,
    AMD_FIRST_NORTHBRIDGE_EVENT = 0xe0,
};

enum note {
    NOTE_NONE,
    NOTE_L2_REQUESTS,
    NOTE_L2_MISSES,
    NOTE_AAJ80,
};

static const char substitute_notes[][72] = {
    [NOTE_L2_REQUESTS] = "L2 requests: this CPU's core counters have no last-level cache event",
    [NOTE_L2_MISSES] = "L2 misses: this CPU's core counters have no last-level cache event",
    [NOTE_AAJ80] = "mispredicted branches executed, not retired (erratum AAJ80): too high",
};

/* Leaf 0xA's event numbers; ALWAYS for a row that does not depend on them. */
enum {
    ARCH_CYCLES,
    ARCH_INSTRUCTIONS,
    ARCH_REF_CYCLES,
    ARCH_LLC_REFERENCES,
    ARCH_LLC_MISSES,
    ARCH_BRANCHES,
    ARCH_BRANCH_MISSES,
    ALWAYS = 0xff,
};

#define INTEL CORES(UNKNOWN, ARCTIC_WOLF)
#define AMD   CORES(K7, ZEN6)

/* The first row for a generic event that has a usable counter wins. */
static const struct generic_row {
    struct pmu_core_range cores;
    uint8_t generic, needs, note;
    uint64_t select;
} generics[] = {
    {INTEL, PMU_INSTRUCTIONS, ARCH_INSTRUCTIONS, NOTE_NONE, 0x00c0},
    {INTEL, PMU_CYCLES, ARCH_CYCLES, NOTE_NONE, 0x003c},
    {INTEL, PMU_INSTRUCTIONS, ALWAYS, NOTE_NONE, FIXED_CODE(0)},
    {INTEL, PMU_CYCLES, ALWAYS, NOTE_NONE, FIXED_CODE(1)},
    {INTEL, PMU_REF_CYCLES, ALWAYS, NOTE_NONE, FIXED_CODE(2)},
    {INTEL, PMU_CACHE_REFERENCES, ARCH_LLC_REFERENCES, NOTE_NONE, 0x4f2e},
    {INTEL, PMU_CACHE_MISSES, ARCH_LLC_MISSES, NOTE_NONE, 0x412e},
    {INTEL, PMU_BRANCHES, ARCH_BRANCHES, NOTE_NONE, 0x00c4},
    {INTEL, PMU_BRANCH_MISSES, ARCH_BRANCH_MISSES, NOTE_NONE, 0x00c5},
    {INTEL, PMU_BUS_CYCLES, ARCH_REF_CYCLES, NOTE_NONE, 0x013c},
    /* On other cores 0x013c runs at a bus or crystal rate, not the TSC's. */
    {CORES(GOLDEN_COVE, COYOTE_COVE), PMU_REF_CYCLES, ARCH_REF_CYCLES, NOTE_NONE, 0x013c},
    {CORES(TREMONT, ARCTIC_WOLF), PMU_REF_CYCLES, ARCH_REF_CYCLES, NOTE_NONE, 0x013c},
    {CORE(NEHALEM), PMU_BRANCH_MISSES, ALWAYS, NOTE_AAJ80, 0x7f89},
    {CORES(NEHALEM, IVY_BRIDGE), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE,
     0x010e | CYCLES_WITH_NONE},
    {CORES(NEHALEM, WESTMERE), PMU_STALLED_BACKEND, ALWAYS, NOTE_NONE, 0x3fb1 | CYCLES_WITH_NONE},
    {CORE(SANDY_BRIDGE), PMU_STALLED_BACKEND, ALWAYS, NOTE_NONE, 0x01b1 | CYCLES_WITH_NONE},

    {AMD, PMU_INSTRUCTIONS, ALWAYS, NOTE_NONE, 0x00c0},
    {AMD, PMU_CYCLES, ALWAYS, NOTE_NONE, 0x0076},
    {AMD, PMU_BRANCHES, ALWAYS, NOTE_NONE, 0x00c2},
    {AMD, PMU_BRANCH_MISSES, ALWAYS, NOTE_NONE, 0x00c3},
    {CORES(K7, JAGUAR), PMU_CACHE_REFERENCES, ALWAYS, NOTE_L2_REQUESTS, 0x077d},
    {CORES(K7, JAGUAR), PMU_CACHE_MISSES, ALWAYS, NOTE_L2_MISSES, 0x077e},
    {CORES(K7, JAGUAR), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE, 0x00d0},
    {CORES(K7, JAGUAR), PMU_STALLED_BACKEND, ALWAYS, NOTE_NONE, 0x00d1},
    {CORES(ZEN1, ZEN6), PMU_CACHE_REFERENCES, ALWAYS, NOTE_L2_REQUESTS, 0xff60},
    {CORES(ZEN1, ZEN6), PMU_CACHE_MISSES, ALWAYS, NOTE_L2_MISSES, 0x0964},
    {CORE(ZEN1), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE, 0x0287},
    {CORE(ZEN1), PMU_STALLED_BACKEND, ALWAYS, NOTE_NONE, 0x0187},
    {CORES(ZEN2, ZEN6), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE, 0x00a9},
    {CORES(ZEN4, ZEN6), PMU_REF_CYCLES, ALWAYS, NOTE_NONE, 0x100000120},

    {CORES(ZXD, YONGFENG), PMU_INSTRUCTIONS, ALWAYS, NOTE_NONE, 0x00c0},
    {CORES(ZXC, YONGFENG), PMU_CYCLES, ALWAYS, NOTE_NONE, 0x0082},
    {CORES(ZXD, ZXE), PMU_CACHE_REFERENCES, ALWAYS, NOTE_NONE, 0x0515},
    {CORES(ZXD, ZXE), PMU_CACHE_MISSES, ALWAYS, NOTE_NONE, 0x051a},
    {CORE(ZXD), PMU_BRANCHES, ALWAYS, NOTE_NONE, 0x0700},
    {CORE(ZXD), PMU_BRANCH_MISSES, ALWAYS, NOTE_NONE, 0x0709},
    {CORES(ZXE, YONGFENG), PMU_BRANCHES, ALWAYS, NOTE_NONE, 0x0028},
    {CORES(ZXE, YONGFENG), PMU_BRANCH_MISSES, ALWAYS, NOTE_NONE, 0x0029},
    {CORES(ZXD, YONGFENG), PMU_BUS_CYCLES, ALWAYS, NOTE_NONE, 0x0083},
    {CORES(ZXD, ZXE), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE, 0x0101 | CYCLES_WITH_NONE},
    {CORES(ZXD, YONGFENG), PMU_STALLED_BACKEND, ALWAYS, NOTE_NONE, 0x040f},
    {CORE(YONGFENG), PMU_CACHE_REFERENCES, ALWAYS, NOTE_NONE, 0x051a},
    {CORE(YONGFENG), PMU_STALLED_FRONTEND, ALWAYS, NOTE_NONE, 0x0102 | CYCLES_WITH_NONE},
    /* With no published code, these rest on the architecture that leaf 0xA promises. */
    {CORE(ZHAOXIN_UNKNOWN), PMU_INSTRUCTIONS, ARCH_INSTRUCTIONS, NOTE_NONE, 0x00c0},
    {CORES(ZHAOXIN_UNKNOWN, ZXC), PMU_INSTRUCTIONS, ALWAYS, NOTE_NONE, FIXED_CODE(0)},
    {CORE(ZHAOXIN_UNKNOWN), PMU_CYCLES, ALWAYS, NOTE_NONE, FIXED_CODE(1)},
};

/* Codes that a fixed counter counts too. */
static const struct {
    struct pmu_core_range cores;
    uint16_t code;
    uint8_t fixed;
} fixed_equivalents[] = {
    {CORES(UNKNOWN, YONGFENG), 0x00c0, 0},        /* inst_retired.any_p */
    {INTEL, 0x003c, 1},                           /* cpu_clk_unhalted.thread_p */
    {CORES(GOLDEN_COVE, COYOTE_COVE), 0x013c, 2}, /* cpu_clk_unhalted.ref_tsc_p */
    {CORES(TREMONT, ARCTIC_WOLF), 0x013c, 2},     /* cpu_clk_unhalted.ref_tsc_p */
    {CORES(ICE_LAKE, COYOTE_COVE), 0x01a4, 3},    /* topdown.slots_p */
    {CORES(SKYMONT, ARCTIC_WOLF), 0x0073, 4},     /* topdown_bad_speculation.all_p */
    {CORES(SKYMONT, ARCTIC_WOLF), 0x019c, 5},     /* topdown_fe_bound.all_p */
    {CORES(SKYMONT, ARCTIC_WOLF), 0x02c2, 6},     /* topdown_retiring.all_p */
    {CORES(ZXC, YONGFENG), 0x0082, 1},            /* core cycles */
    {CORES(ZXD, YONGFENG), 0x0083, 2},            /* bus cycles */
};

void pmu_event_unsupported(struct pmu_event *event, const char *reason)
{
    event->status = PMU_NOT_SUPPORTED;
    event->note = reason;
    event->slots = 0;
}

void pmu_event_restrict(struct pmu_event *event, uint32_t general_counters)
{
    event->slots &= general_counters | ~PMU_GENERAL_SLOTS;
}

static uint32_t slots_for(const struct pmu_caps *caps, uint64_t select)
{
    uint64_t plain = select & ~PMU_SELECT_ANY_THREAD; /* all that a fixed counter can be told */
    bool intel_codes = pmu_core_in(caps, (struct pmu_core_range)INTEL);
    bool fixed_codes = intel_codes || PMU_IS_AMONG(caps, ZHAOXIN_UNKNOWN, ZXC);

    /* On other cores, event 0 is a real event and names no fixed counter. */
    for (unsigned n = 0; fixed_codes && n < PMU_MAX_FIXED; n++)
        if (plain == FIXED_CODE(n))
            return PMU_FIXED_BIT(n);
    if (intel_codes && !(select & PMU_SELECT_EVENT))
        return 0;

    uint32_t slots = pmu_general_constraint(caps, select);
    for (size_t i = 0; i < PMU_LENGTH(fixed_equivalents); i++)
        if (pmu_core_in(caps, fixed_equivalents[i].cores) && fixed_equivalents[i].code == plain)
            slots |= PMU_FIXED_BIT(fixed_equivalents[i].fixed);
    return slots;
}

static void apply_errata(const struct pmu_caps *caps, struct pmu_event *event)
{
    unsigned low_byte = event->select & PMU_SELECT_EVENT;

    if (caps->quirks & PMU_QUIRK_UPPER_NEED_OS && !(event->rings & PMU_RING_KERNEL))
        pmu_event_restrict(event, 0xf);
    if (caps->features & PMU_HAS_PERFCTR_CORE && caps->core >= PMU_CORE_ZEN1)
        event->paired =
            (event->select & (PMU_SELECT_EVENT | PMU_SELECT_EVENT_HIGH)) == ZEN_PAIRED_EVENT;
    if (PMU_IS_AMONG(caps, K8, BOBCAT) && low_byte >= AMD_FIRST_NORTHBRIDGE_EVENT)
        event->note = "a northbridge event: it counts the whole node, so use it on one core only";
    if (PMU_IS_AMONG(caps, SANDY_BRIDGE, HASWELL) && low_byte >= 0xd0 && low_byte <= 0xd3)
        event->note = "can leak into a sibling hyper-thread's counter (errata BJ122, BV98, HSD29)";
}

static bool row_applies(const struct pmu_caps *caps, const struct generic_row *row)
{
    return pmu_core_in(caps, row->cores) &&
           (row->needs == ALWAYS || caps->architectural_events >> row->needs & 1);
}

static enum pmu_generic generic_of(const struct pmu_caps *caps, uint64_t select)
{
    for (size_t i = 0; i < PMU_LENGTH(generics); i++)
        if (generics[i].select == select && row_applies(caps, &generics[i]))
            return generics[i].generic;
    return PMU_NOT_GENERIC;
}

static void reset_event(struct pmu_event *event, enum pmu_generic generic, unsigned rings)
{
    pmu_zero(event, sizeof *event);
    event->generic = generic;
    event->rings = rings & PMU_RING_ALL ? rings & PMU_RING_ALL : PMU_RING_ALL;
}

void pmu_event_raw(const struct pmu_caps *caps, uint64_t select, unsigned rings,
                   struct pmu_event *event)
{
    select &= ~CONTROL_BITS;
    reset_event(event, generic_of(caps, select), rings);
    event->select = select;
    event->slots = slots_for(caps, select) & caps->counters;
    apply_errata(caps, event);
    bool filter_works = pmu_attach_filter(caps, event);
    event->precision = event->extra_msr == PMU_MSR_PEBS_LD_LAT;

    if (select & ~caps->select_bits)
        pmu_event_unsupported(event, "its code sets a bit that this CPU's event selects lack");
    else if (!event->slots)
        pmu_event_unsupported(event, "this CPU has no core counter that can count it");
    else if (event->precision && !(caps->features & PMU_TAKES_PRECISE_EVENTS))
        pmu_event_unsupported(event, "load latency counts only with PEBS, so it must be sampled");
    else if (!filter_works)
        pmu_event_unsupported(event, "its filter register is not available on this machine");
}

static void substitute_clock(const struct pmu_caps *caps, struct pmu_event *event)
{
    event->status = PMU_SUBSTITUTE;
    if (caps->usable & PMU_SLOT_BIT(PMU_SLOT_MPERF)) {
        event->slots = PMU_SLOT_BIT(PMU_SLOT_MPERF);
        event->note = "MPERF: unhalted time at the nominal rate, in all rings";
    } else {
        event->slots = PMU_SLOT_BIT(PMU_SLOT_TSC);
        event->note = "TSC: elapsed time, halted or not, in all rings";
    }
}

void pmu_event_generic(const struct pmu_caps *caps, enum pmu_generic generic, unsigned rings,
                       struct pmu_event *event)
{
    const struct generic_row *best = NULL;

    /* With no usable counter for any row, the first is kept and the planner says why. */
    for (size_t i = 0; i < PMU_LENGTH(generics); i++) {
        const struct generic_row *row = &generics[i];
        if (row->generic != generic || !row_applies(caps, row))
            continue;
        if (slots_for(caps, row->select) & caps->usable) {
            best = row;
            break;
        }
        if (!best && generic != PMU_REF_CYCLES)
            best = row;
    }
    if (best)
        pmu_event_raw(caps, best->select, rings, event);
    else
        reset_event(event, generic, rings);
    event->generic = generic;

    if (!best && generic == PMU_REF_CYCLES) {
        substitute_clock(caps, event);
    } else if (!best) {
        pmu_event_unsupported(event, "no such event is known for this CPU");
    } else if (best->note != NOTE_NONE && event->status == PMU_COUNTED) {
        event->status = PMU_SUBSTITUTE;
        event->note = substitute_notes[best->note];
    }
}
