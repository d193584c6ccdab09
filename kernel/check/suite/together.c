/* All counters at once, less one if the host holds that. */
#include "arch/tsc.h"
#include "kernel/check/catalogue.h"
#include "kernel/check/withheld.h"

#define ITERATIONS UINT64_C(20000)
#define LOADS      UINT64_C(1000)

/* A host that multiplexes does so with its tick, which is seldom longer than 10 ms. */
#define SUSTAINED_US 25000

static void host_counter(struct trial *trial)
{
    trial->found = trial->pmu->is_one_short;
    trial_observe(trial, true, "%s", trial->found ? "one" : "none");
}

/* The general counters take the seven events in turn, from `first`. */
static enum event event_for(const struct pmc *pmc, unsigned first)
{
    enum event event = EVENT_CYCLES + (first + pmc->index) % EVENT_BRANCH_MISSES;

    return !pmc->fixed && pmc_counts(pmc, event) ? event : EVENT_OWN;
}

static uint64_t silent_together(const struct tested_pmu *pmu, unsigned first)
{
    uint64_t running = withheld_counters_at_once(pmu, NULL), silent = 0;

    tested_pmu_reset(pmu);
    FOR_EACH_PMC (pmc, pmu)
        if (running & pmc->bit)
            pmc_start(pmc, pmc_select(pmc, event_for(pmc, first)));
    work_flushed(LOADS / 4);
    work_random(LOADS);
    FOR_EACH_PMC (pmc, pmu)
        if (running & pmc->bit && !pmc_read(pmc))
            silent |= pmc->bit;
    return silent;
}

static void different_events(struct trial *trial)
{
    for (unsigned first = 0; first < EVENT_BRANCH_MISSES; first++)
        trial->wrong |= silent_together(trial->pmu, first);
    trial_counters(trial, trial->wrong, 0, "at zero");
}

static uint64_t count_among_all(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    pmc_start_each(trial->pmu, withheld_counters_at_once(trial->pmu, pmc) & ~pmc->bit);
    return pmc_count(pmc, trial_select(trial), work_loop, ITERATIONS);
}

static void same_event(struct trial *trial)
{
    trial_attempts(trial, count_among_all, about(2 * ITERATIONS), "instructions");
}

/* Nothing that disturbs a run takes away from a count, so there is only one attempt. */
static void sustained(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    uint64_t running = withheld_counters_at_once(pmu, NULL), last[MAX_PMCS] = {0};
    struct deadline end = deadline_after_us(SUSTAINED_US);

    pmc_start_each(pmu, running);
    do {
        work_cached(ITERATIONS);
        FOR_EACH_PMC (pmc, pmu) {
            if (!(running & pmc->bit) || pmc->own_event != EVENT_INSTRUCTIONS)
                continue;
            uint64_t count = pmc_read(pmc);

            if (count - last[pmc - pmu->pmcs] < about(WORK_CACHED_INSTRUCTIONS * ITERATIONS).low)
                trial->wrong |= pmc->bit;
            last[pmc - pmu->pmcs] = count;
        }
    } while (!deadline_passed(end));
    trial_counters(trial, trial->wrong, 0, "falling behind");
}

/* clang-format off */
const struct check together_checks[] = {
    {"together.host-counter", "Whether the host holds a counter, so that all but one count at once.",
     host_counter, FINDING_HOST_COUNTER, .scope = ON_PMU, .needs = HAS_HYPERVISOR},
    {"together.same-event", "A count of instructions is right while all other counters run.",
     same_event, CAUSE_SCARCE, .event = EVENT_INSTRUCTIONS},
    {"together.all-events", "With all counters running, each counts each of the seven events.",
     different_events, CAUSE_SCARCE, .scope = ON_PMU},
    {"together.sustained", "With all counters running for 25 ms, none ever stands still.",
     sustained, CAUSE_TIME_SHARED, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS},
    {0},
};
/* clang-format on */
