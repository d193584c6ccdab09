/* Wrapping and the overflow status, with the interrupt off. */
#include "arch/guard.h"
#include "kernel/check/catalogue.h"

#define ITERATIONS UINT64_C(20000)

/* More than the window's own instructions, under a hypervisor too. */
#define MARGIN 200

static uint64_t count_from(struct trial *trial, uint64_t below_overflow)
{
    pmc_load(trial->pmc, -below_overflow);
    pmc_start(trial->pmc, trial_select(trial));
    work_loop(ITERATIONS);
    pmc_stop(trial->pmc);
    return pmc_read(trial->pmc);
}

static uint64_t count_through_wrap(struct trial *trial)
{
    return count_from(trial, ITERATIONS);
}

static void wraps(struct trial *trial)
{
    trial_attempts(trial, count_through_wrap, about(ITERATIONS), "instructions after the wrap");
}

static void sets_status(struct trial *trial)
{
    pmc_overflow(trial->pmc, trial_select(trial));
    trial_counters(trial, pmc_overflow_status(trial->pmu), trial->pmc->bit, "overflowed");
}

static uint64_t overflows_just_short(struct trial *trial)
{
    count_from(trial, 2 * ITERATIONS + MARGIN);
    return pmc_overflow_status(trial->pmu) != 0;
}

static void not_early(struct trial *trial)
{
    trial_attempts(trial, overflows_just_short, exactly(0), "overflows");
}

static uint64_t overflows_just_before_stop(struct trial *trial)
{
    count_from(trial, 2 * ITERATIONS);
    return pmc_overflow_status(trial->pmu) == trial->pmc->bit;
}

/* KVM drops an overflow that races with the write that stops the counter: kvm_perf_overflow(). */
static void not_late(struct trial *trial)
{
    trial_attempts(trial, overflows_just_before_stop, exactly(1), "overflow");
}

static void sticky(struct trial *trial)
{
    pmc_overflow(trial->pmc, trial_select(trial));
    pmc_count(trial->pmc, trial_select(trial), work_loop, PMC_PERIOD);
    trial_counters(trial, pmc_overflow_status(trial->pmu), trial->pmc->bit, "overflowed");
}

static void clears(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    const struct pmc *other = pmc_find(pmu, EVENT_OWN, trial->pmc);

    if (other)
        pmc_overflow(other, pmc_select(other, EVENT_OWN));
    pmc_overflow(trial->pmc, trial_select(trial));
    uint64_t before = pmc_overflow_status(pmu);

    wrmsr(pmu->status_clear_msr, trial->pmc->bit);
    trial_counters(trial, before ^ pmc_overflow_status(pmu), trial->pmc->bit, "cleared");
}

static void not_by_writing(struct trial *trial)
{
    pmc_load(trial->pmc, -SURVEY_PATTERN);
    pmc_start(trial->pmc, trial_select(trial));
    pmc_load(trial->pmc, 0);
    pmc_stop(trial->pmc);
    trial_counters(trial, pmc_overflow_status(trial->pmu), 0, "overflowed");
}

static void status_set(struct trial *trial)
{
    wrmsr(trial->pmu->status_set_msr, trial->pmc->bit);
    trial_counters(trial, pmc_overflow_status(trial->pmu), trial->pmc->bit, "set");
}

static void status_ignores_writes(struct trial *trial)
{
    msr_try_write(trial->pmu->status_msr, trial->pmc->bit);
    trial_counters(trial, pmc_overflow_status(trial->pmu), 0, "set");
}

/* clang-format off */
const struct check overflow_checks[] = {
    {"overflow.wraps", "A counter wraps to zero and goes on counting.",
     wraps, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS},
    {"overflow.status", "An overflow sets its own status bit and no other, with the interrupt off.",
     sets_status, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .needs = HAS_GLOBAL},
    {"overflow.not-early", "A counter stopped just short of its overflow has no status.",
     not_early, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS,
     .needs = HAS_GLOBAL},
    {"overflow.not-late", "A counter stopped just after its overflow has its status.",
     not_late, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .event = EVENT_INSTRUCTIONS,
     .needs = HAS_GLOBAL},
    {"overflow.sticky", "The status outlasts rewriting and restarting the counter.",
     sticky, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .needs = HAS_GLOBAL},
    {"overflow.clears", "Clearing one status bit clears it and no other.",
     clears, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .needs = HAS_GLOBAL},
    {"overflow.not-by-writing", "Writing zero to a nearly full, running counter is no overflow.",
     not_by_writing, CAUSE_OVERFLOW, .scope = ON_WRAPPING, .needs = HAS_GLOBAL},
    {"overflow.status-set", "The status-set register sets the bit written to it.",
     status_set, CAUSE_VERSION, .needs = HAS_STATUS_SET},
    {"overflow.read-only", "On AMD, a write to the status register itself changes nothing.",
     status_ignores_writes, CAUSE_RESERVED, .scope = ON_FIRST, .needs = HAS_AMD | HAS_GLOBAL},
    {0},
};
/* clang-format on */
