/* Starting, stopping, writing and reprogramming a counter. */
#include "kernel/check/catalogue.h"

#define ITERATIONS   UINT64_C(20000)
#define INSTRUCTIONS (2 * ITERATIONS)
#define READINGS     16

static void local_enable(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    if (!pmc->fixed)
        wrmsr(pmc->select_msr, trial_select(trial));
    work_random(PMC_PERIOD);
    trial_count(trial, pmc_read(pmc), exactly(0), "events");
}

static void stops(struct trial *trial)
{
    uint64_t at_stop = pmc_count(trial->pmc, trial_select(trial), work_random, PMC_PERIOD);

    work_random(PMC_PERIOD);
    trial_count(trial, pmc_read(trial->pmc) - at_stop, exactly(0), "events after the stop");
}

static void global_enable(struct trial *trial)
{
    pmc_enable_globally(trial->pmu, 0);
    trial_count(trial, pmc_count(trial->pmc, trial_select(trial), work_random, PMC_PERIOD),
                exactly(0), "events");
}

static void global_selects(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    uint64_t counted = 0;

    pmc_enable_globally(pmu, 0);
    pmc_start_each(pmu, pmu->usable);
    pmc_enable_globally(pmu, trial->pmc->bit);
    work_random(PMC_PERIOD);
    pmc_enable_globally(pmu, 0);
    FOR_EACH_PMC (pmc, pmu)
        if (pmc->state == PMC_USABLE && pmc_read(pmc))
            counted |= pmc->bit;
    trial_counters(trial, counted, trial->pmc->bit, "counting");
}

static void in_use(struct trial *trial)
{
    pmc_start(trial->pmc, trial_select(trial));
    trial_counters(trial, rdmsr(IA32_PERF_GLOBAL_INUSE) & trial->pmu->usable, trial->pmc->bit,
                   "in use");
}

static uint64_t count_in_two_parts(struct trial *trial)
{
    pmc_load(trial->pmc, SURVEY_PATTERN);
    for (unsigned part = 0; part < 2; part++) {
        pmc_start(trial->pmc, trial_select(trial));
        work_loop(ITERATIONS);
        pmc_stop(trial->pmc);
    }
    return pmc_read(trial->pmc) - SURVEY_PATTERN;
}

static void resumes(struct trial *trial)
{
    trial_attempts(trial, count_in_two_parts, about(2 * INSTRUCTIONS), "instructions");
}

static uint64_t count_after_write(struct trial *trial)
{
    pmc_start(trial->pmc, trial_select(trial));
    work_loop(ITERATIONS);
    pmc_load(trial->pmc, SURVEY_PATTERN);
    work_loop(ITERATIONS);
    pmc_stop(trial->pmc);
    return pmc_read(trial->pmc) - SURVEY_PATTERN;
}

static void written_while_running(struct trial *trial)
{
    trial_attempts(trial, count_after_write, about(INSTRUCTIONS), "instructions since the write");
}

static uint64_t count_two_events(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    pmc_start(pmc, pmc_select(pmc, EVENT_OWN));
    work_loop(ITERATIONS);
    pmc_stop(pmc);
    pmc_start(pmc, pmc_select(pmc, EVENT_BRANCHES));
    work_loop(ITERATIONS);
    pmc_stop(pmc);
    return pmc_read(pmc);
}

static void reprogrammed(struct trial *trial)
{
    if (pmc_counts(trial->pmc, EVENT_INSTRUCTIONS))
        trial_attempts(trial, count_two_events, about(INSTRUCTIONS + ITERATIONS),
                       "instructions and then branches");
}

static void rdpmc_is_live(struct trial *trial)
{
    uint64_t last = 0, rises = 0;

    pmc_start(trial->pmc, trial_select(trial));
    for (unsigned i = 0; i < READINGS; i++) {
        work_random(PMC_PERIOD / 4);
        __asm__ volatile("lfence");
        uint64_t now = rdpmc(pmc_rdpmc_index(trial->pmc));

        rises += now > last;
        last = now;
    }
    trial_count(trial, rises, exactly(READINGS), "rising readings");
}

/* clang-format off */
const struct check control_checks[] = {
    {"enable.local", "A counter does not count without its own enable.",
     local_enable, CAUSE_ENABLES, .scope = ON_EACH},
    {"enable.stops", "A counter keeps its value once it is disabled.",
     stops, CAUSE_ENABLES, .scope = ON_EACH},
    {"enable.global", "A counter does not count without its global enable.",
     global_enable, CAUSE_ENABLES, .needs = HAS_GLOBAL},
    {"enable.selects", "Each global enable starts its own counter and no other.",
     global_selects, CAUSE_ENABLES, .needs = HAS_GLOBAL},
    {"global.in-use", "IA32_PERF_GLOBAL_INUSE shows which counters are programmed.",
     in_use, CAUSE_VERSION, .needs = HAS_VERSION_4},
    {"counter.resumes", "A counter goes on from the value written, and after a stop.",
     resumes, CAUSE_LOST_COUNTS, .event = EVENT_INSTRUCTIONS},
    {"counter.written-running", "A running counter goes on from a value written to it.",
     written_while_running, CAUSE_LOST_COUNTS, .event = EVENT_INSTRUCTIONS},
    {"counter.reprogrammed", "A counter given another event keeps its value and counts that event.",
     reprogrammed, CAUSE_LOST_COUNTS, .event = EVENT_BRANCHES},
    {"rdpmc.live", "RDPMC sees a running counter rise.",
     rdpmc_is_live, CAUSE_RDPMC, .scope = ON_EACH},
    {0},
};
/* clang-format on */
