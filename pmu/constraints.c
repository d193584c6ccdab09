/* Which counters an event can use, by Intel's lists and by AMD's 15h BKDG as Linux applies it. */
#include "internal/constraints.h"
#include "internal/cores.h"
#include "internal/support.h"
#include "registers.h"

enum match {
    MATCH_RANGE,        /* the event's low byte is from `first` to `last` */
    MATCH_EVENT,        /* all 12 bits of the event are `first` */
    MATCH_CODE,         /* the unit mask and event are `first`, written 0xUUEE */
    MATCH_BOTH_NIBBLES, /* as MATCH_EVENT, with bits in both halves of the unit mask */
    MATCH_SEVERAL_BITS, /* as MATCH_EVENT, with more than one bit in the unit mask */
};

#define RANGE(first, last)  MATCH_RANGE, first, last
#define EVENT(event)        MATCH_EVENT, event, 0
#define CODE(code)          MATCH_CODE, code, 0
#define BOTH_NIBBLES(event) MATCH_BOTH_NIBBLES, event, 0
#define SEVERAL_BITS(event) MATCH_SEVERAL_BITS, event, 0

#define ON(counter)       (1u << (counter))
#define SPAN(first, last) ((2u << (last)) - (1u << (first)))
#define ANY               PMU_GENERAL_SLOTS
#define NONE              0

/* The first row that matches decides; an event with no row runs on any general counter. */
static const struct constraint {
    struct pmu_core_range cores;
    uint8_t match;
    uint16_t first, last;
    uint16_t counters;
} constraints[] = {
    {CORE(YONAH), EVENT(0xc1), ON(0)},
    {CORES(YONAH, CORE2), EVENT(0x10), ON(0)},
    {CORES(YONAH, CORE2), RANGE(0x11, 0x13), ON(1)},
    {CORES(YONAH, CORE2), EVENT(0x14), ON(0)},
    {CORES(YONAH, CORE2), EVENT(0x19), ON(1)},
    {CORE(CORE2), EVENT(0x18), ON(0)},
    {CORE(CORE2), EVENT(0xa1), ON(0)},
    {CORE(CORE2), EVENT(0xc9), ON(0)},
    {CORE(CORE2), EVENT(0xcb), ON(0)},

    {CORE(NEHALEM), RANGE(0x40, 0x43), SPAN(0, 1)},
    {CORE(NEHALEM), EVENT(0x48), SPAN(0, 1)},
    {CORE(NEHALEM), EVENT(0x4e), SPAN(0, 1)},
    {CORES(NEHALEM, WESTMERE), EVENT(0x51), SPAN(0, 1)},
    {CORES(NEHALEM, WESTMERE), EVENT(0x63), SPAN(0, 1)},
    {CORE(WESTMERE), EVENT(0x60), ON(0)},
    {CORE(WESTMERE), EVENT(0xb3), ON(0)},

    {CORE(SANDY_BRIDGE), EVENT(0x48), ON(2)},
    {CORE(SANDY_BRIDGE), CODE(0x02a3), ON(2)},
    {CORE(SANDY_BRIDGE), CODE(0x06a3), ON(2)},
    {CORE(IVY_BRIDGE), CODE(0x0279), SPAN(0, 3)},
    {CORE(IVY_BRIDGE), CODE(0x019c), SPAN(0, 3)},
    {CORES(IVY_BRIDGE, BROADWELL), CODE(0x0148), ON(2)},
    {CORES(IVY_BRIDGE, BROADWELL), CODE(0x08a3), ON(2)},
    {CORES(IVY_BRIDGE, BROADWELL), CODE(0x0ca3), ON(2)},
    {CORES(SANDY_BRIDGE, BROADWELL), EVENT(0xa3), SPAN(0, 3)},
    {CORES(SANDY_BRIDGE, BROADWELL), EVENT(0xcd), ON(3)},
    {CORES(SANDY_BRIDGE, SKYLAKE), CODE(0x01c0), ON(1)},
    {CORES(SANDY_BRIDGE, SKYLAKE), EVENT(0xb7), SPAN(0, 3)},
    {CORES(SANDY_BRIDGE, SKYLAKE), EVENT(0xbb), SPAN(0, 3)},
    {CORES(SANDY_BRIDGE, SKYLAKE), RANGE(0xd0, 0xd4), SPAN(0, 3)},
    {CORE(SKYLAKE), CODE(0x14a3), SPAN(0, 3)},
    {CORE(SKYLAKE), CODE(0x04c4), SPAN(0, 3)},
    {CORE(SKYLAKE), CODE(0x04c5), SPAN(0, 3)},
    {CORE(SKYLAKE), EVENT(0xc6), SPAN(0, 3)},
    {CORE(SKYLAKE), EVENT(0xcd), SPAN(0, 3)},

    {CORES(ICE_LAKE, REDWOOD_COVE), CODE(0x04a3), ANY},
    {CORES(ICE_LAKE, REDWOOD_COVE), CODE(0x10a3), ANY},
    {CORES(ICE_LAKE, REDWOOD_COVE), CODE(0x14a3), ANY},
    {CORES(ICE_LAKE, REDWOOD_COVE), EVENT(0xa3), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0x03, 0x0a), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0x1f, 0x28), SPAN(0, 3)},
    {CORE(ICE_LAKE), EVENT(0x32), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0x48, 0x56), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0x60, 0x8b), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0xa8, 0xb0), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0xb7, 0xbd), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0xd0, 0xe6), SPAN(0, 3)},
    {CORE(ICE_LAKE), RANGE(0xef, 0xf4), SPAN(0, 3)},

    {CORES(GOLDEN_COVE, REDWOOD_COVE), EVENT(0x2e), ANY},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), EVENT(0x3c), ANY},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), RANGE(0x01, 0x8f), SPAN(0, 3)},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), CODE(0x01cd), SPAN(1, 7)},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), CODE(0x02cd), ON(0)},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), EVENT(0xce), ON(0)},
    {CORES(LION_COVE, COYOTE_COVE), EVENT(0x20), SPAN(0, 3)},
    {CORES(LION_COVE, COUGAR_COVE), EVENT(0x48), ON(2)},
    {CORES(LION_COVE, COUGAR_COVE), EVENT(0x75), ON(2)},
    {CORES(LION_COVE, COUGAR_COVE), CODE(0x08a3), ON(2)},
    {CORES(LION_COVE, COUGAR_COVE), CODE(0x0ca3), ON(2)},
    {CORES(LION_COVE, COUGAR_COVE), CODE(0x10a4), ON(3)},
    {CORES(LION_COVE, COYOTE_COVE), CODE(0x01b1), ON(3)},
    {CORES(LION_COVE, COUGAR_COVE), CODE(0x01cd), SPAN(2, 9)},
    {CORES(LION_COVE, COYOTE_COVE), CODE(0x02cd), SPAN(0, 1)},
    {CORES(LION_COVE, COUGAR_COVE), CODE(0x87d0), ANY},
    {CORES(PANTHER_COVE, COYOTE_COVE), RANGE(0x46, 0x48), SPAN(0, 3)},
    {CORES(PANTHER_COVE, COYOTE_COVE), RANGE(0x75, 0x79), SPAN(0, 3)},
    {CORES(PANTHER_COVE, COYOTE_COVE), EVENT(0xb2), SPAN(0, 3)},
    {CORES(PANTHER_COVE, COYOTE_COVE), EVENT(0xce), ON(0)},
    {CORES(GOLDEN_COVE, COYOTE_COVE), CODE(0x04a4), ON(0)},
    {CORES(GOLDEN_COVE, COYOTE_COVE), CODE(0x08a4), ON(0)},
    {CORES(GOLDEN_COVE, COYOTE_COVE), RANGE(0xd0, 0xdf), SPAN(0, 3)},

    {CORE(ARCTIC_WOLF), CODE(0x0175), ON(0)},
    {CORE(ARCTIC_WOLF), CODE(0x0275), ON(1)},
    {CORES(GRACEMONT, ARCTIC_WOLF), CODE(0x05d0), SPAN(0, 1)},

    {CORE(BULLDOZER), BOTH_NIBBLES(0x000), ON(3)},
    {CORE(BULLDOZER), SEVERAL_BITS(0x004), ON(3)},
    {CORE(BULLDOZER), EVENT(0x003), ON(3)},
    {CORE(BULLDOZER), EVENT(0x00b), ON(3)},
    {CORE(BULLDOZER), EVENT(0x00d), ON(3)},
    {CORE(BULLDOZER), EVENT(0x023), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x02d), ON(3)},
    {CORE(BULLDOZER), EVENT(0x02e), ON(0) | ON(3)},
    {CORE(BULLDOZER), SEVERAL_BITS(0x031), NONE},
    {CORE(BULLDOZER), EVENT(0x031), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x043), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x045), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x046), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x054), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x055), SPAN(0, 2)},
    {CORE(BULLDOZER), EVENT(0x08f), ON(0)},
    {CORE(BULLDOZER), EVENT(0x187), ON(0)},
    {CORE(BULLDOZER), EVENT(0x188), ON(0)},
    {CORE(BULLDOZER), EVENT(0x1c0), SPAN(3, 5)},
    {CORE(BULLDOZER), EVENT(0x1d6), ANY},
    {CORE(BULLDOZER), EVENT(0x1d8), ANY},
    {CORE(BULLDOZER), RANGE(0xdb, 0xdf), ANY},
    {CORE(BULLDOZER), RANGE(0x00, 0x1f), SPAN(3, 5)},
    {CORE(BULLDOZER), RANGE(0x60, 0x9f), SPAN(0, 2)},
    {CORE(BULLDOZER), RANGE(0xa0, 0xbf), NONE},
    {CORE(BULLDOZER), RANGE(0xd0, 0xdf), SPAN(0, 2)},
    {CORE(BULLDOZER), RANGE(0xe0, 0xff), NONE},
};

/* Events that need a filter register. A core's two off-core rows can stand in for each other. */
static const struct filter {
    struct pmu_core_range cores;
    uint16_t code, msr;
} filters[] = {
    {CORES(NEHALEM, ICE_LAKE), 0x01b7, PMU_MSR_OFFCORE_RSP0},
    {CORES(WESTMERE, ICE_LAKE), 0x01bb, PMU_MSR_OFFCORE_RSP1},
    {CORES(GOLDEN_COVE, COUGAR_COVE), 0x012a, PMU_MSR_OFFCORE_RSP0},
    {CORES(GOLDEN_COVE, COUGAR_COVE), 0x012b, PMU_MSR_OFFCORE_RSP1},
    {CORES(SILVERMONT, DARKMONT), 0x01b7, PMU_MSR_OFFCORE_RSP0},
    {CORES(SILVERMONT, DARKMONT), 0x02b7, PMU_MSR_OFFCORE_RSP1},
    {CORES(NEHALEM, WESTMERE), 0x100b, PMU_MSR_PEBS_LD_LAT},
    {CORES(SANDY_BRIDGE, COYOTE_COVE), 0x01cd, PMU_MSR_PEBS_LD_LAT},
    {CORES(GRACEMONT, ARCTIC_WOLF), 0x05d0, PMU_MSR_PEBS_LD_LAT},
    {CORES(SKYLAKE, GOLDEN_COVE), 0x01c6, PMU_MSR_PEBS_FRONTEND},
    {CORES(REDWOOD_COVE, COYOTE_COVE), 0x02c6, PMU_MSR_PEBS_FRONTEND},
    {CORES(REDWOOD_COVE, COYOTE_COVE), 0x03c6, PMU_MSR_PEBS_FRONTEND},
    {CORES(GOLDEN_COVE, COYOTE_COVE), 0x40ad, PMU_MSR_PEBS_FRONTEND},
    {CORES(GOLDEN_COVE, COYOTE_COVE), 0x04c2, PMU_MSR_PEBS_FRONTEND},
};

static bool matches(const struct constraint *row, unsigned event, unsigned umask)
{
    switch (row->match) {
    case MATCH_RANGE:
        return (event & 0xff) >= row->first && (event & 0xff) <= row->last;
    case MATCH_CODE:
        return (umask << 8 | event) == row->first;
    case MATCH_BOTH_NIBBLES:
        return event == row->first && umask & 0x0f && umask & 0xf0;
    case MATCH_SEVERAL_BITS:
        return event == row->first && umask & (umask - 1);
    default:
        return event == row->first;
    }
}

uint32_t pmu_general_constraint(const struct pmu_caps *caps, uint64_t select)
{
    unsigned event = select & PMU_SELECT_EVENT;
    unsigned umask = (select & PMU_SELECT_UMASK) >> 8;

    if (caps->features & PMU_HAS_AMD_REGISTERS) {
        /* Family 15h without PerfCtrCore is a guest, and its host places the events. */
        if (!(caps->features & PMU_HAS_PERFCTR_CORE))
            return ANY;
        event |= (select & PMU_SELECT_EVENT_HIGH) >> 24;
    } else if (select & PMU_SELECT_IN_TX_CP) {
        return ON(2);
    }
    for (size_t i = 0; i < PMU_LENGTH(constraints); i++)
        if (pmu_core_in(caps, constraints[i].cores) && matches(&constraints[i], event, umask))
            return constraints[i].counters;
    return ANY;
}

uint32_t pmu_filter_feature(uint32_t msr)
{
    if (msr == PMU_MSR_PEBS_LD_LAT)
        return PMU_HAS_LOAD_LATENCY_MSR;
    return msr == PMU_MSR_PEBS_FRONTEND ? PMU_HAS_FRONTEND_MSR : PMU_HAS_OFFCORE_MSRS;
}

uint32_t pmu_filter_features(const struct pmu_caps *caps)
{
    uint32_t features = 0;
    for (size_t i = 0; i < PMU_LENGTH(filters); i++)
        if (pmu_core_in(caps, filters[i].cores))
            features |= pmu_filter_feature(filters[i].msr);
    return features;
}

bool pmu_attach_filter(const struct pmu_caps *caps, struct pmu_event *event)
{
    uint64_t code = event->select & PMU_SELECT_CODE;

    for (size_t i = 0; i < PMU_LENGTH(filters); i++)
        if (pmu_core_in(caps, filters[i].cores) && filters[i].code == code)
            event->extra_msr = filters[i].msr;
    if (!event->extra_msr)
        return true;

    uint32_t feature = pmu_filter_feature(event->extra_msr);
    for (size_t i = 0; i < PMU_LENGTH(filters); i++) {
        if (pmu_core_in(caps, filters[i].cores) && filters[i].msr != event->extra_msr &&
            pmu_filter_feature(filters[i].msr) == feature) {
            event->twin_msr = filters[i].msr;
            event->twin_select = event->select - code + filters[i].code;
        }
    }
    return caps->features & feature;
}
