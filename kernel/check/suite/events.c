/*
 * Each event alone, and filtered. The bounds on cycles and misses follow from the
 * work and leave room for any implementation.
 */
#include "kernel/check/catalogue.h"

#define ITERATIONS UINT64_C(20000)
#define LOADS      UINT64_C(1000)
#define MULTIPLIES (4 * ITERATIONS)

static void judge(struct trial *trial, uint64_t modifiers, work_function *work, uint64_t amount,
                  struct range wanted, const char *what)
{
    struct stimulus stimulus = {trial_select(trial) | modifiers, work, amount};

    trial_count(trial, trial_window(trial, stimulus, wanted), wanted, what);
}

static void instructions(struct trial *trial)
{
    judge(trial, 0, work_loop, ITERATIONS, about(2 * ITERATIONS), "instructions");
}

static void branches(struct trial *trial)
{
    judge(trial, 0, work_loop, ITERATIONS, about(ITERATIONS), "branches");
}

static void judge_cycles(struct trial *trial, uint64_t modifiers, struct range wanted)
{
    judge(trial, modifiers, work_multiplies, ITERATIONS, wanted, "in 80,000 dependent multiplies");
}

static void cycles(struct trial *trial)
{
    judge_cycles(trial, 0, (struct range){MULTIPLIES, 100 * MULTIPLIES});
}

/* On a general counter, Intel's event may run from a crystal a few hundred times slower. */
static void reference_cycles(struct trial *trial)
{
    judge_cycles(trial, 0, (struct range){MULTIPLIES / 1000, 100 * MULTIPLIES});
}

static uint64_t percent_of_tsc(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;

    pmc_start(pmc, trial_select(trial));
    uint64_t count = pmc_read(pmc), ticks = rdtsc();

    work_multiplies(10 * ITERATIONS);
    ticks = rdtsc() - ticks;
    count = pmc_read(pmc) - count;
    return (100 * count + ticks / 2) / max_u64(ticks, 1);
}

static void reference_rate(struct trial *trial)
{
    bool runs_at_tsc_rate =
        trial->pmc->fixed ? HAS_INTEL & trial->pmu->features : HAS_AMD & trial->pmu->features;

    if (runs_at_tsc_rate)
        trial_attempts(trial, percent_of_tsc, (struct range){90, 110}, "percent of the TSC");
}

static void flushed_loads(struct trial *trial)
{
    judge(trial, 0, work_flushed, LOADS, (struct range){LOADS / 10, 20 * LOADS},
          "in 1,000 flushed loads");
}

static void cached_loads(struct trial *trial)
{
    judge(trial, 0, work_cached, LOADS, at_most(LOADS / 10 - 1), "in 1,000 cached loads");
}

static void random_branches(struct trial *trial)
{
    judge(trial, 0, work_random, ITERATIONS, (struct range){ITERATIONS / 10, 2 * ITERATIONS},
          "in 20,000 random branches");
}

static void steady_branches(struct trial *trial)
{
    judge(trial, 0, work_loop, ITERATIONS, at_most(ITERATIONS / 20), "in 20,000 steady branches");
}

static void slots(struct trial *trial)
{
    judge(trial, 0, work_loop, ITERATIONS, at_least(ITERATIONS), "slots in 20,000 iterations");
}

static void top_down(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;
    unsigned offered = 0, counting = 0;

    for (enum event event = EVENT_BACK_END; event <= EVENT_RETIRING; event++) {
        if (!pmc_counts(pmc, event))
            continue;
        offered++;
        counting += pmc_count(pmc, pmc_select(pmc, event), work_random, LOADS) ||
                    pmc_count(pmc, pmc_select(pmc, event), work_flushed, LOADS);
    }
    if (offered)
        trial_count(trial, counting, exactly(offered), "of these events counting");
}

/* The filters are tried on cycles, the one event that is known to add exactly 1 in each cycle. */
static void threshold_met(struct trial *trial)
{
    judge_cycles(trial, PERFEVTSEL_CMASK(1), at_least(MULTIPLIES));
}

static void threshold_missed(struct trial *trial)
{
    judge_cycles(trial, PERFEVTSEL_CMASK(2), at_most(MULTIPLIES / 100));
}

static void inverted(struct trial *trial)
{
    judge_cycles(trial, PERFEVTSEL_CMASK(2) | PERFEVTSEL_INV, at_least(MULTIPLIES));
}

static void inverted_met(struct trial *trial)
{
    judge_cycles(trial, PERFEVTSEL_CMASK(1) | PERFEVTSEL_INV, at_most(MULTIPLIES / 100));
}

static void edge(struct trial *trial)
{
    judge_cycles(trial, PERFEVTSEL_CMASK(1) | PERFEVTSEL_EDGE, at_most(MULTIPLIES / 100));
}

/* clang-format off */
const struct check event_checks[] = {
    {"event.instructions", "Instructions are counted to within 2%.",
     instructions, CAUSE_EVENT, .event = EVENT_INSTRUCTIONS},
    {"event.branches", "Branches are counted to within 2%.",
     branches, CAUSE_EVENT, .event = EVENT_BRANCHES},
    {"event.cycles", "A dependent multiplication takes 1 to 100 core cycles.",
     cycles, CAUSE_EVENT, .event = EVENT_CYCLES},
    {"event.ref-cycles", "Reference cycles advance, at any plausible rate.",
     reference_cycles, CAUSE_EVENT, .event = EVENT_REFERENCE},
    {"event.ref-rate", "Fixed counter 2 and AMD's reference cycles run at the TSC's rate.",
     reference_rate, CAUSE_EVENT, .event = EVENT_REFERENCE},
    {"event.cache-references", "Loads of a flushed line count as cache references.",
     flushed_loads, CAUSE_EVENT, .event = EVENT_CACHE_REFERENCES},
    {"event.cache-misses", "Loads of a flushed line count as cache misses.",
     flushed_loads, CAUSE_EVENT, .event = EVENT_CACHE_MISSES},
    {"event.cache-hits", "Loads of a cached line do not count as cache misses.",
     cached_loads, CAUSE_EVENT, .event = EVENT_CACHE_MISSES},
    {"event.branch-misses", "At least a tenth of random branches count as missed.",
     random_branches, CAUSE_EVENT, .event = EVENT_BRANCH_MISSES},
    {"event.branch-hits", "At most a twentieth of a loop's branches count as missed.",
     steady_branches, CAUSE_EVENT, .event = EVENT_BRANCH_MISSES},
    {"event.slots", "Each iteration of a loop takes at least one issue slot.",
     slots, CAUSE_EVENT, .event = EVENT_SLOTS, .needs = HAS_INTEL},
    {"event.top-down", "Each advertised top-down event counts, on misses of one kind or the other.",
     top_down, CAUSE_EVENT, .needs = HAS_INTEL},
    {0},
};

const struct check filter_checks[] = {
    {"filter.threshold-met", "With a threshold of 1, every cycle counts.",
     threshold_met, CAUSE_FILTER, .scope = ON_GENERAL, .event = EVENT_CYCLES},
    {"filter.threshold-missed", "With a threshold of 2, cycles do not count.",
     threshold_missed, CAUSE_FILTER, .scope = ON_GENERAL, .event = EVENT_CYCLES},
    {"filter.invert-missed", "With an inverted threshold of 2, every cycle counts.",
     inverted, CAUSE_FILTER, .scope = ON_GENERAL, .event = EVENT_CYCLES},
    {"filter.invert-met", "With an inverted threshold of 1, cycles do not count.",
     inverted_met, CAUSE_FILTER, .scope = ON_GENERAL, .event = EVENT_CYCLES},
    {"filter.edge", "With edge detection, an unbroken run of cycles counts as one.",
     edge, CAUSE_FILTER, .scope = ON_GENERAL, .event = EVENT_CYCLES},
    {0},
};
/* clang-format on */
