#include "kernel/check/withheld.h"

#include "kernel/check/pmc.h"

#define FLUSHED_LOADS 100

/* The two kinds of work together cause each of the seven events many times over. */
static bool is_hidden(const struct tested_pmu *pmu, enum event event)
{
    bool was_tried = false;

    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->fixed || !pmc_counts(pmc, event))
            continue;
        uint64_t select = pmc_select(pmc, event);

        if (survey_count_is_real(event, pmc_count(pmc, select, work_random, SURVEY_ITERATIONS)) ||
            survey_count_is_real(event, pmc_count(pmc, select, work_flushed, FLUSHED_LOADS)))
            return false;
        was_tried = true;
    }
    return was_tried;
}

static uint64_t silent_among_all(const struct tested_pmu *pmu)
{
    uint64_t silent = 0;

    tested_pmu_reset(pmu);
    pmc_start_each(pmu, pmu->usable);
    work_random(SURVEY_ITERATIONS);
    FOR_EACH_PMC (pmc, pmu)
        if (pmc->state == PMC_USABLE && !survey_count_is_real(pmc->own_event, pmc_read(pmc)))
            silent |= pmc->bit;
    tested_pmu_reset(pmu);
    return silent;
}

void withheld_find(void *argument)
{
    struct tested_pmu *pmu = argument;

    for (enum event event = EVENT_CYCLES; event <= EVENT_BRANCH_MISSES; event++) {
        if (is_hidden(pmu, event)) {
            pmu->hidden_events |= BIT(event);
            pmu->codes[event] = 0;
        }
    }
    if (tested_pmu_has(pmu, HAS_HYPERVISOR))
        pmu->is_one_short = __builtin_popcountl(silent_among_all(pmu)) == 1;
}

/* A general counter is left out, since the host can back any other counter with it. */
uint64_t withheld_counters_at_once(const struct tested_pmu *pmu, const struct pmc *needed)
{
    uint64_t left_out = 0;

    FOR_EACH_PMC (pmc, pmu)
        if (pmu->is_one_short && pmc->state == PMC_USABLE && !pmc->fixed && pmc != needed)
            left_out = pmc->bit;
    return pmu->usable & ~left_out;
}
