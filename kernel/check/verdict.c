#include "kernel/check/verdict.h"

enum cause_id verdict_why_unusable(const struct tested_pmu *pmu)
{
    if (!pmu->advertised)
        return CAUSE_NO_PMU;
    if (tested_pmu_in_state(pmu, PMC_DEAD))
        return CAUSE_NOT_COUNTING;
    if (tested_pmu_in_state(pmu, PMC_FORGETFUL))
        return CAUSE_WRITES_IGNORED;
    if (tested_pmu_in_state(pmu, PMC_UNREADABLE) || tested_pmu_in_state(pmu, PMC_UNWRITABLE))
        return CAUSE_MSR_FAULTS;
    return CAUSE_ALL_TAKEN;
}

static void add_evidence(struct evidence *evidence, const char *check, uint64_t counters,
                         unsigned cpu)
{
    if (!evidence->first_check)
        evidence->first_check = check;
    evidence->counters |= counters;
    cpu_set_add(&evidence->cpus, cpu);
}

void verdict_add_pmu(struct verdict *verdict, const struct tested_pmu *pmu, unsigned cpu)
{
    verdict->lacks_interrupts |= !tested_pmu_has(pmu, HAS_APIC);
    if (pmu->hidden_events & (BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES)))
        verdict->hides_exact_events = true;
    if (pmu->usable) {
        verdict->any_usable = true;
        return;
    }
    /* The checks that say so may not be among those selected. */
    verdict->unusable_by = verdict_why_unusable(pmu);
    add_evidence(&verdict->evidence[verdict->unusable_by], "the survey", 0, cpu);
}

void verdict_add_trial(struct verdict *verdict, const struct trial *trial, unsigned cpu)
{
    verdict->results[trial->result]++;
    if (trial->result == RESULT_FAIL || trial->found)
        add_evidence(&verdict->evidence[trial->cause], trial->check->name, trial->wrong, cpu);
    if (trial->known) {
        verdict->deviations |= BIT(trial->known - deviations);
        verdict->deviating_uses |= causes[trial->cause].affects;
    }
}

enum trust verdict_trust(const struct verdict *verdict, enum use use)
{
    bool caution = verdict->deviating_uses & BIT(use);

    for (enum cause_id cause = 0; cause < CAUSE_KINDS; cause++) {
        if (!verdict->evidence[cause].first_check)
            continue;
        if (causes[cause].affects & BIT(use) && !cause_is_finding(cause))
            return TRUST_BROKEN;
        if (cause == CAUSE_FILTERED && verdict->hides_exact_events)
            return TRUST_BROKEN;
        /* Counts that are slightly off still serve for most purposes. */
        caution |=
            causes[cause].affects & BIT(use) || (cause == CAUSE_INEXACT && use == USE_COUNTING);
    }
    if (verdict->partial || verdict->results[RESULT_ERROR] ||
        (verdict->lacks_interrupts && use != USE_COUNTING))
        return TRUST_UNKNOWN;
    return caution ? TRUST_CAUTION : TRUST_SAFE;
}

enum status verdict_status(const struct verdict *verdict)
{
    if (verdict->results[RESULT_ERROR])
        return STATUS_FAULT;
    if (!verdict->any_usable)
        return STATUS_UNAVAILABLE;
    for (enum cause_id cause = 0; !cause_is_finding(cause); cause++)
        if (verdict->evidence[cause].first_check)
            return STATUS_FAILED;
    return STATUS_OK;
}
