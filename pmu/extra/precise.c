/* What PEBS and IBS have in common. */
#include "internal/precise.h"

void pmu_precise_probe(struct pmu_precise *precise, struct pmu *pmu)
{
    bool is_amd = pmu->caps.features & PMU_HAS_AMD_REGISTERS;

    pmu_zero(precise, sizeof *precise);
    precise->pmu = pmu;
    precise->lack = is_amd ? pmu_ibs_probe(precise) : pmu_pebs_probe(precise);
    if (precise->lack)
        precise->most_precision = 0;
    else
        precise->facility = is_amd ? PMU_IBS : PMU_PEBS;
}

static const char *adapt(const struct pmu_precise *precise, struct pmu_event *event)
{
    if (precise->lack)
        return precise->lack;
    if (event->precision > precise->most_precision)
        return precise->most_precision == 1
                   ? "this CPU's PEBS names only the instruction after the event: use :p"
                   : "this CPU has nothing more precise than :pp";
    return precise->facility == PMU_IBS ? pmu_ibs_adapt(precise, event)
                                        : pmu_pebs_adapt(precise, event);
}

void pmu_precise_event(const struct pmu_precise *precise, struct pmu_event *event)
{
    bool falls_back = event->precision == PMU_MOST_PRECISE;
    unsigned precision = falls_back ? precise->most_precision : event->precision;
    const char *reason = NULL;
    struct pmu_event adapted;

    /* That a load-latency event lacks its register is only a sign of the cause. */
    if (event->status == PMU_NOT_SUPPORTED && event->extra_msr == PMU_MSR_PEBS_LD_LAT &&
        precise->lack)
        event->note = precise->lack;
    if (event->status == PMU_NOT_SUPPORTED)
        return;
    for (; precision; precision--) {
        pmu_copy(&adapted, event, sizeof adapted);
        adapted.precision = precision;
        reason = adapt(precise, &adapted);
        if (!reason)
            pmu_copy(event, &adapted, sizeof adapted);
        if (!reason || !falls_back)
            break;
    }
    event->precision = precision;
    if (reason && !falls_back)
        pmu_event_unsupported(event, reason);
    else if (falls_back && !precision && !event->note)
        event->note = precise->lack ? precise->lack : reason;
}

uint64_t pmu_precise_clamp_period(const struct pmu_precise *precise, const struct pmu_event *event,
                                  uint64_t period)
{
    return precise->facility == PMU_IBS ? pmu_ibs_clamp_period(precise, period)
                                        : pmu_pebs_clamp_period(precise, event, period);
}

enum pmu_data pmu_precise_data(const struct pmu_precise *precise, const struct pmu_event *event)
{
    if (!event->precision)
        return PMU_NO_DATA;
    return precise->facility == PMU_IBS ? PMU_DATA_IN_FULL : pmu_pebs_data(precise, event);
}
