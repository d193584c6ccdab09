/* From a line of a config file to an event of this CPU. */
#include "kernel/bench/config.h"

#include "pmu/registers.h"

static const uint64_t select_bits[CONFIG_FIELDS] = {
    [CONFIG_ANY_THREAD] = PMU_SELECT_ANY_THREAD,
    [CONFIG_EDGE] = PMU_SELECT_EDGE,
    [CONFIG_INVERT] = PMU_SELECT_INVERT,
};

static const uint32_t filter_msrs[CONFIG_FIELDS] = {
    [CONFIG_MSR_3F6H] = PMU_MSR_PEBS_LD_LAT,
    [CONFIG_MSR_PF] = PMU_MSR_PEBS_FRONTEND,
    [CONFIG_MSR_RSP0] = PMU_MSR_OFFCORE_RSP0,
    [CONFIG_MSR_RSP1] = PMU_MSR_OFFCORE_RSP1,
};

static bool has_field(const struct config_line *line, enum config_field field)
{
    return line->given >> field & 1;
}

static uint64_t select_of(const struct config_line *line)
{
    uint64_t select = (line->event & PMU_SELECT_EVENT) | (line->umask << 8 & PMU_SELECT_UMASK) |
                      (line->event << 24 & PMU_SELECT_EVENT_HIGH) |
                      (line->umask << 32 & PMU_SELECT_UMASK2) |
                      line->values[CONFIG_CMSK] << PMU_SELECT_THRESHOLD_SHIFT;
    uint32_t fixed = pmu_global_slots(line->values[CONFIG_COUNTER]) & PMU_FIXED_SLOTS;

    for (unsigned field = 0; field < CONFIG_FIELDS; field++)
        if (has_field(line, field))
            select |= select_bits[field];
    /* Older lists give every fixed counter the code 00.00. Counter n's own unit mask is n + 1. */
    if (!line->event && !line->umask && fixed)
        select |= (pmu_first_slot(fixed) - PMU_SLOT_FIXED + 1) << 8;
    return select;
}

/* A line may name both off-core registers; the event's code says which of them it reads. */
static bool set_filter(const struct config_line *line, struct pmu_event *event)
{
    bool wanted = false;

    for (unsigned field = 0; field < CONFIG_FIELDS; field++) {
        if (!has_field(line, field) || !filter_msrs[field])
            continue;
        if (filter_msrs[field] == event->extra_msr) {
            event->extra_value = line->values[field];
            return true;
        }
        wanted = true;
    }
    return !wanted;
}

void config_make_event(const struct config_line *line, const struct pmu_caps *caps,
                       struct pmu_event *event)
{
    bool amd = caps->features & PMU_HAS_AMD_REGISTERS;

    if (line->reads_msr) {
        *event = (struct pmu_event){
            .rings = PMU_RING_ALL, .slots = PMU_SLOT_BIT(PMU_SLOT_TSC), .generic = PMU_NOT_GENERIC};
        return;
    }
    pmu_event_raw(caps, select_of(line), PMU_RING_ALL, event);
    if (line->flaw)
        pmu_event_unsupported(event, line->flaw);
    if (event->status == PMU_NOT_SUPPORTED)
        return;
    event->alone |= has_field(line, CONFIG_TAKEN_ALONE);
    if (has_field(line, CONFIG_COUNTER))
        event->slots &= pmu_global_slots(line->values[CONFIG_COUNTER]);
    /* The other vendor has bits in the same places, which mean something else. */
    if ((amd ? line->umask : line->event) > 0xff)
        pmu_event_unsupported(event, "its code is too wide for this vendor's CPUs");
    else if (!event->slots)
        pmu_event_unsupported(event, "this CPU cannot count it on the counter that CTR names");
    else if (!set_filter(line, event))
        pmu_event_unsupported(event, "on this CPU it does not use the MSR that the line sets");
}
