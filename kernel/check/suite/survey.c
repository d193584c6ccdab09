/* Is there a PMU at all? These judge what tested_pmu_open() found, and touch no register. */
#include "kernel/check/catalogue.h"

static void advertised(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;

    trial_expect(trial, "at least one counter");
    trial_observe(trial, pmu->advertised, "%s", pmc_names(pmu->advertised).text);
}

static void consistent(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    bool has_general = (uint32_t)pmu->advertised;

    trial_expect(trial, "32 to 64 bits, and some counter is general");
    FOR_EACH_PMC (pmc, pmu) {
        trial->pmc = pmc;
        trial_observe(trial, has_general && pmc->width >= 32 && pmc->width <= 64, "%u bits",
                      pmc->width);
    }
}

static void extended_leaf(struct trial *trial)
{
    uint64_t common = BIT(min_u64(trial->pmu->leaf.eax >> 8 & 0xff, MAX_GENERAL)) - 1;

    trial_counters(trial, trial->pmu->advertised & common, common, "in both leaves");
}

static void accessible(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;

    trial_expect(trial, "no exception");
    if (pmu->refused_msr)
        trial_observe(trial, false, "#GP on MSR %#x", pmu->refused_msr);
    FOR_EACH_PMC (pmc, pmu) {
        trial->pmc = pmc;
        if (pmc->state == PMC_UNREADABLE || pmc->state == PMC_UNWRITABLE)
            trial_observe(trial, false, "#GP on a %s",
                          pmc->state == PMC_UNREADABLE ? "read" : "write");
        else
            trial_observe(trial, true, "no exception");
    }
}

static void holds_a_value(struct trial *trial)
{
    FOR_EACH_PMC (pmc, trial->pmu) {
        trial->pmc = pmc;
        if (pmc->state >= PMC_FORGETFUL)
            trial_register(trial, pmc->read_back, SURVEY_PATTERN);
    }
}

static void counts(struct trial *trial)
{
    if (!trial->pmu->usable)
        trial->cause = CAUSE_NOT_COUNTING;
    FOR_EACH_PMC (pmc, trial->pmu) {
        trial->pmc = pmc;
        if (pmc->state >= PMC_DEAD)
            trial_count(trial, pmc->counted, at_least(1), "event");
    }
}

static void events_count(struct trial *trial)
{
    static const char *const names[] = {[EVENT_CYCLES] = "cycles",
                                        [EVENT_INSTRUCTIONS] = "instructions",
                                        [EVENT_REFERENCE] = "ref-cycles",
                                        [EVENT_CACHE_REFERENCES] = "cache-references",
                                        [EVENT_CACHE_MISSES] = "cache-misses",
                                        [EVENT_BRANCHES] = "branches",
                                        [EVENT_BRANCH_MISSES] = "branch-misses"};
    char hidden[REMARK_SIZE] = "";

    for (enum event event = EVENT_CYCLES; event <= EVENT_BRANCH_MISSES; event++)
        if (trial->pmu->hidden_events & BIT(event))
            format_append(hidden, sizeof(hidden), "%s%s", *hidden ? ", " : "", names[event]);
    trial_expect(trial, "no event at zero");
    trial_observe(trial, !*hidden, "%s", *hidden ? hidden : "none");
}

static void report_state(struct trial *trial, enum pmc_state state)
{
    uint64_t set = tested_pmu_in_state(trial->pmu, state);

    trial->found = set;
    trial->wrong = set;
    trial_observe(trial, true, "%s", pmc_names(set).text);
}

static void firmware(struct trial *trial)
{
    report_state(trial, PMC_FIRMWARE);
}

static void microcode(struct trial *trial)
{
    report_state(trial, PMC_SET_ASIDE);
}

/* clang-format off */
const struct check survey_checks[] = {
    {"cpuid.advertised", "The CPU has counters, by CPUID or, on AMD, by definition.",
     advertised, CAUSE_NO_PMU, .scope = ON_SURVEY},
    {"cpuid.consistent", "There are general counters, and every counter is 32 to 64 bits wide.",
     consistent, CAUSE_ENUMERATION, .scope = ON_SURVEY},
    {"cpuid.extended-leaf", "Leaf 0x23 lists every general counter that leaf 0xA does.",
     extended_leaf, CAUSE_ENUMERATION, .scope = ON_SURVEY, .needs = HAS_LEAF_23},
    {"survey.accessible", "Every advertised register can be read and written.",
     accessible, CAUSE_MSR_FAULTS, .scope = ON_SURVEY},
    {"survey.holds", "Every counter reads back a value written to it.",
     holds_a_value, CAUSE_WRITES_IGNORED, .scope = ON_SURVEY},
    {"survey.counts", "Every counter counts something when it is enabled.",
     counts, CAUSE_DEAD_COUNTER, .scope = ON_SURVEY},
    {"survey.events", "Each of the seven events that the CPU advertises counts on some counter.",
     events_count, CAUSE_FILTERED, .scope = ON_PMU},
    {"survey.firmware", "The counters that were already running, and are left alone.",
     firmware, FINDING_FIRMWARE, .scope = ON_SURVEY},
    {"survey.microcode", "The counter that TSX force-abort microcode uses, which is left alone.",
     microcode, FINDING_MICROCODE, .scope = ON_SURVEY, .needs = HAS_INTEL},
    {0},
};
/* clang-format on */
