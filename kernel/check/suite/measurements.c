/* What no manual promises: reported, never failed. Each may raise a finding. */
#include "arch/guard.h"
#include "kernel/check/catalogue.h"
#include "kernel/check/user.h"
#include "lib/sort.h"

#define RUNS            64
#define RUN_ITERATIONS  10000
#define SKID_ITERATIONS 500000
#define LATE_SKID       2000 /* instructions */
#define STOPS           16

/* Fills `counts` with those of equal runs, sorted. */
static void run_many_times(const struct trial *trial, uint64_t counts[RUNS])
{
    for (unsigned i = 0; i < RUNS; i++)
        counts[i] = pmc_count(trial->pmc, trial_select(trial), work_loop, RUN_ITERATIONS);
    sort_numbers(counts, RUNS);
}

static void smis(struct trial *trial)
{
    const struct pmc *counter = pmc_find(trial->pmu, EVENT_SMIS, trial->pmc);
    uint32_t msr = counter ? counter->value_msr : MSR_SMI_COUNT;
    uint64_t before, counts[RUNS];

    if (counter)
        pmc_start(counter, pmc_select(counter, EVENT_SMIS));
    if (!(counter || tested_pmu_has(trial->pmu, HAS_INTEL)) || !msr_try_read(msr, &before)) {
        trial_skip(trial, "an SMI count: Intel's from Nehalem on, or AMD's from Zen 2");
        return;
    }
    run_many_times(trial, counts);
    uint64_t seen = rdmsr(msr) - before;

    trial->found = seen;
    trial_observe(trial, true, "%lu SMIs in %d runs", seen, RUNS);
}

static void repeatability(struct trial *trial)
{
    uint64_t counts[RUNS];
    unsigned disturbed = 0;

    run_many_times(trial, counts);
    for (unsigned i = 0; i < RUNS; i++)
        disturbed += counts[i] != counts[0];
    trial->found = disturbed;
    trial_observe(trial, true, "%u of %d runs count more than the least, by at most %'lu",
                  disturbed, RUNS, counts[RUNS - 1] - counts[0]);
}

/* Only ring 3 is counted, so the handler's own instructions stay out of the skid. */
static void skid(struct trial *trial)
{
    struct pmi_watch *pmi = &trial->pmi;

    pmi_watch(pmi, APIC_DELIVER_NMI);
    pmi->reloads = PMI_MAX_SKIDS - 1;
    pmi_arm(pmi, trial->pmc, (trial_select(trial) & ~PERFEVTSEL_OS) | PERFEVTSEL_INT, PMC_PERIOD);
    user_work_loop(SKID_ITERATIONS);
    pmc_stop(trial->pmc);
    size_t count = pmi->overflows;

    pmi_linger();
    if (!count) {
        trial_skip(trial, "interrupts");
        return;
    }
    sort_numbers(pmi->skids, count);
    trial->found = pmi->skids[count / 2] >= LATE_SKID;
    trial_observe(trial, true,
                  "least %'lu, median %'lu, 90%% %'lu, most %'lu instructions, in %zu interrupts",
                  pmi->skids[0], pmi->skids[count / 2], pmi->skids[count * 9 / 10],
                  pmi->skids[count - 1], count);
}

static void after_stop(struct trial *trial)
{
    struct pmi_watch *pmi = &trial->pmi;
    uint64_t late = 0;

    for (unsigned i = 0; i < STOPS; i++) {
        pmi_watch(pmi, APIC_DELIVER_NMI);
        pmi_arm(pmi, trial->pmc, trial_select(trial) | PERFEVTSEL_INT, PMC_PERIOD);
        work_loop((PMC_PERIOD + LATE_SKID) / 2);
        pmc_stop(trial->pmc);
        uint64_t at_stop = pmi->interrupts;

        pmi_linger();
        late += pmi->interrupts - at_stop;
    }
    trial->found = late;
    trial_observe(trial, true, "%lu of %d", late, STOPS);
}

static void cost(struct trial *trial, timed_access *access, uint32_t index)
{
    pmc_start(trial->pmc, trial_select(trial));
    uint64_t ticks = trapping_ticks(access, index);

    trial->found = trapping_is_likely(ticks);
    trial_observe(trial, true, "%'lu TSC cycles%s", ticks, trial->found ? ": it traps" : "");
}

static void timed_wrmsr(uint32_t msr)
{
    wrmsr(msr, 0);
}

static void timed_rdpmc(uint32_t index)
{
    rdpmc(index);
}

static void rdmsr_cost(struct trial *trial)
{
    cost(trial, timed_rdmsr, trial->pmc->value_msr);
}

static void wrmsr_cost(struct trial *trial)
{
    cost(trial, timed_wrmsr, trial->pmc->value_msr);
}

static void rdpmc_cost(struct trial *trial)
{
    cost(trial, timed_rdpmc, pmc_rdpmc_index(trial->pmc));
}

/* clang-format off */
const struct check measurement_checks[] = {
    {"measure.smis", "The system management interrupts during 64 runs of a loop.",
     smis, FINDING_SMI, .scope = ON_FIRST},
    {"measure.repeatability", "How many of 64 equal runs count more instructions than the least.",
     repeatability, FINDING_NOISE, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS},
    {"measure.skid", "The distribution of instructions between an overflow and its interrupt.",
     skid, FINDING_LATE_PMI, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS, .needs = HAS_APIC},
    {"measure.after-stop", "Interrupts after a stop 2,000 instructions past the overflow.",
     after_stop, FINDING_LATE_PMI, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS,
     .needs = HAS_APIC},
    {"measure.rdmsr", "The least time that RDMSR of a running counter takes.",
     rdmsr_cost, FINDING_TRAPS, .scope = ON_FIRST},
    {"measure.wrmsr", "The least time that WRMSR to a running counter takes.",
     wrmsr_cost, FINDING_TRAPS, .scope = ON_FIRST},
    {"measure.rdpmc", "The least time that RDPMC of a running counter takes.",
     rdpmc_cost, FINDING_TRAPS, .scope = ON_FIRST},
    {0},
};
/* clang-format on */
