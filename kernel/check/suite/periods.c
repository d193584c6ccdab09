/* When the interrupt comes, where a hypervisor has to work that out for itself. */
#include "kernel/check/catalogue.h"

#define ITERATIONS UINT64_C(300000)

/* More than the longest skid that is known, and less than ITERATIONS. */
#define MOST_SKID UINT64_C(100000)

/* Of so many periods in a row, at least one ends on a CPUID in the middle of work_cpuid(). */
#define FIRST_PERIOD 48
#define PERIODS      8
#define INTERCEPTS   25

static void start_and_rewrite(struct trial *trial, uint64_t value)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, trial_select(trial) | PERFEVTSEL_INT, SURVEY_PATTERN);
    work_loop(ITERATIONS);
    pmc_load(trial->pmc, value);
}

static bool comes_in_time(struct trial *trial)
{
    return pmi_await(&trial->pmi, 1) && trial->pmi.skids[0] <= MOST_SKID;
}

static uint64_t timely_after_shortening(struct trial *trial)
{
    start_and_rewrite(trial, -PMC_PERIOD);
    return comes_in_time(trial);
}

/* Where every interrupt is as late, the write is not to blame. */
static void shortened(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, trial_select(trial) | PERFEVTSEL_INT, PMC_PERIOD);
    if (comes_in_time(trial))
        trial_attempts(trial, timely_after_shortening, exactly(1),
                       "interrupt within 100,000 events");
    else
        trial_skip(trial, "interrupts that come within 100,000 events");
}

static void zeroed(struct trial *trial)
{
    start_and_rewrite(trial, 0);
    work_loop(2 * ITERATIONS);
    trial_count(trial, trial->pmi.interrupts, exactly(0), "interrupts");
}

static bool interrupts_once(struct trial *trial, uint64_t period)
{
    tested_pmu_reset(trial->pmu);
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, trial_select(trial) | PERFEVTSEL_INT, period);
    work_cpuid(INTERCEPTS);
    pmi_await(&trial->pmi, 1);
    pmi_linger();
    return trial->pmi.interrupts == 1;
}

static void intercepted(struct trial *trial)
{
    uint64_t right = 0;

    for (uint64_t period = FIRST_PERIOD; period < FIRST_PERIOD + PERIODS; period++) {
        unsigned attempts = 0;

        while (attempts < ATTEMPTS && !interrupts_once(trial, period))
            attempts++;
        right += attempts < ATTEMPTS;
    }
    trial_count(trial, right, exactly(PERIODS), "periods with one interrupt each");
}

/* KVM counts emulated instructions itself, which gives that event a path of its own. */
/* clang-format off */
const struct check period_checks[] = {
    {"period.branches-shorter", "A running counter written close to its overflow interrupts soon.",
     shortened, CAUSE_PERIOD, .scope = ON_FIRST, .event = EVENT_BRANCHES, .needs = HAS_APIC},
    {"period.zeroed", "A running counter of instructions that is written 0 does not interrupt.",
     zeroed, CAUSE_PERIOD, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS, .needs = HAS_APIC},
    {"period.branches-zeroed", "A running counter of branches that is written 0 does not interrupt.",
     zeroed, CAUSE_PERIOD, .scope = ON_FIRST, .event = EVENT_BRANCHES, .needs = HAS_APIC},
    {"period.intercepted", "An overflow on CPUID, which hypervisors intercept, interrupts once.",
     intercepted, CAUSE_INTERCEPT_OVERFLOW, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS,
     .needs = HAS_APIC},
    {0},
};
/* clang-format on */
