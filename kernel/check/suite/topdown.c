/* IA32_PERF_METRICS, which divides fixed counter 3's slots into shares of 255. */
#include "arch/guard.h"
#include "kernel/check/catalogue.h"

#define ITERATIONS UINT64_C(20000)
#define WHOLE      0xff
#define ROUNDING   4

enum share {
    SHARE_RETIRING,
    SHARE_BAD_SPECULATION,
    SHARE_FRONT_END,
    SHARE_BACK_END,
};

static unsigned share(uint64_t metrics, enum share which)
{
    return metrics >> 8 * which & WHOLE;
}

static const struct pmc *slots_counter(struct trial *trial)
{
    FOR_EACH_PMC (pmc, trial->pmu)
        if (pmc->fixed && pmc->own_event == EVENT_SLOTS && pmc->state == PMC_USABLE)
            return pmc;
    trial_skip(trial, "fixed counter 3");
    return NULL;
}

static void clear(const struct pmc *slots)
{
    pmc_load(slots, 0);
    wrmsr(IA32_PERF_METRICS, 0);
}

static uint64_t shares_of(const struct pmc *slots, work_function *work)
{
    const struct tested_pmu *pmu = slots->pmu;

    wrmsr(pmu->control_msr, pmu->saved_control | pmu->usable | GLOBAL_PERF_METRICS);
    clear(slots);
    pmc_count(slots, pmc_select(slots, EVENT_OWN), work, ITERATIONS);
    return rdmsr(IA32_PERF_METRICS);
}

static void adds_up(struct trial *trial)
{
    const struct pmc *slots = slots_counter(trial);
    uint64_t metrics = slots ? shares_of(slots, work_random) : 0, sum = 0;

    for (enum share each = SHARE_RETIRING; each <= SHARE_BACK_END; each++)
        sum += share(metrics, each);
    if (slots)
        trial_count(trial, sum, (struct range){WHOLE - ROUNDING, WHOLE + ROUNDING}, "255ths");
}

static void blames_a_chain(struct trial *trial)
{
    const struct pmc *slots = slots_counter(trial);

    if (slots)
        trial_count(trial, share(shares_of(slots, work_multiplies), SHARE_BACK_END),
                    at_least(WHOLE / 2), "255ths");
}

static void blames_branches(struct trial *trial)
{
    const struct pmc *slots = slots_counter(trial);

    if (slots)
        trial_count(trial, share(shares_of(slots, work_random), SHARE_BAD_SPECULATION),
                    at_least(WHOLE / 5), "255ths");
}

static void clears(struct trial *trial)
{
    const struct pmc *slots = slots_counter(trial);

    if (!slots)
        return;
    shares_of(slots, work_multiplies);
    clear(slots);
    trial_register(trial, rdmsr(IA32_PERF_METRICS), 0);
}

static void rdpmc_matches(struct trial *trial)
{
    const struct pmc *slots = slots_counter(trial);
    uint64_t metrics = slots ? shares_of(slots, work_multiplies) : 0;

    if (slots)
        trial_register(trial, rdpmc(RDPMC_METRICS), metrics);
}

/* clang-format off */
const struct check topdown_checks[] = {
    {"topdown.adds-up", "The four shares of PERF_METRICS add up to 255.",
     adds_up, CAUSE_TOPDOWN, .scope = ON_PMU, .needs = HAS_PERF_METRICS},
    {"topdown.back-end", "A chain of multiplications leaves most slots to the back end.",
     blames_a_chain, CAUSE_TOPDOWN, .scope = ON_PMU, .needs = HAS_PERF_METRICS},
    {"topdown.speculation", "Random branches lose a fifth of the slots or more to bad speculation.",
     blames_branches, CAUSE_TOPDOWN, .scope = ON_PMU, .needs = HAS_PERF_METRICS},
    {"topdown.clears", "PERF_METRICS reads 0 after it and fixed counter 3 are cleared.",
     clears, CAUSE_TOPDOWN, .scope = ON_PMU, .needs = HAS_PERF_METRICS},
    {"topdown.rdpmc", "RDPMC reads the same from PERF_METRICS as RDMSR.",
     rdpmc_matches, CAUSE_TOPDOWN, .scope = ON_PMU, .needs = HAS_PERF_METRICS},
    {0},
};
/* clang-format on */
