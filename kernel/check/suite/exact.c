/* Counts to the last instruction, as record and replay needs them. */
#include "kernel/check/catalogue.h"
#include "kernel/check/user.h"

#define ITERATIONS UINT64_C(10000)
#define INTERCEPTS UINT64_C(25)

static void grows_by(struct trial *trial, struct stimulus stimulus, uint64_t count,
                     const char *what)
{
    trial_count(trial, trial_growth(trial, stimulus, exactly(count)), exactly(count), what);
}

static void each_iteration(struct trial *trial, work_function *work, unsigned events)
{
    grows_by(trial, (struct stimulus){trial_select(trial), work, ITERATIONS}, events * ITERATIONS,
             trial->check->event == EVENT_BRANCHES ? "branches" : "instructions");
}

static void instructions(struct trial *trial)
{
    each_iteration(trial, work_loop, 2);
}

static void branches(struct trial *trial)
{
    each_iteration(trial, work_loop, 1);
}

static void untaken(struct trial *trial)
{
    each_iteration(trial, work_untaken, 2);
}

static void calls(struct trial *trial)
{
    each_iteration(trial, work_calls, 3);
}

static void user_branches(struct trial *trial)
{
    uint64_t select = trial_select(trial) & ~PERFEVTSEL_OS;

    grows_by(trial, (struct stimulus){select, user_work_loop, ITERATIONS}, ITERATIONS, "branches");
}

static void repeated_string(struct trial *trial)
{
    grows_by(trial, (struct stimulus){trial_select(trial), work_string, WORK_STRING_SIZE / 2}, 0,
             "more instructions for twice the bytes");
}

static uint64_t count_between_writes(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    uint64_t off = pmu->saved_control & ~pmu->usable;

    pmc_enable_globally(pmu, 0);
    pmc_start(trial->pmc, trial_select(trial));
    work_between_writes(pmu->control_msr, off | trial->pmc->bit, off, ITERATIONS);
    return pmc_read(trial->pmc);
}

/* No manual says on which side of the window each WRMSR falls. */
static void global_window(struct trial *trial)
{
    uint64_t between = 2 * ITERATIONS + 2;

    trial_attempts(trial, count_between_writes, (struct range){between, between + 2},
                   "instructions");
}

static void intercepted(struct trial *trial)
{
    grows_by(trial, (struct stimulus){trial_select(trial), work_cpuid, INTERCEPTS}, 4 * INTERCEPTS,
             "instructions, of which 25 are CPUID");
}

/* clang-format off */
const struct check exact_checks[] = {
    {"exact.instructions", "10,000 more iterations count exactly 20,000 more instructions.",
     instructions, CAUSE_INEXACT, .event = EVENT_INSTRUCTIONS},
    {"exact.branches", "10,000 more iterations count exactly 10,000 more branches.",
     branches, CAUSE_INEXACT, .event = EVENT_BRANCHES},
    {"exact.untaken", "A branch that is not taken counts as exactly one.",
     untaken, CAUSE_INEXACT, .event = EVENT_BRANCHES},
    {"exact.calls", "A call and a return each count as exactly one branch.",
     calls, CAUSE_INEXACT, .event = EVENT_BRANCHES},
    {"exact.user-branches", "Branches in ring 3 are counted exactly.",
     user_branches, CAUSE_INEXACT, .event = EVENT_BRANCHES},
    {"exact.string", "REP STOSB counts the same whatever its length.",
     repeated_string, CAUSE_INEXACT, .event = EVENT_INSTRUCTIONS, .needs = HAS_INTEL},
    {"exact.window", "The global enable counts what lies between its WRMSRs, and at most those.",
     global_window, CAUSE_INEXACT, .event = EVENT_INSTRUCTIONS, .needs = HAS_INTEL | HAS_GLOBAL},
    {"exact.intercepted", "CPUID, which hypervisors intercept, counts as exactly one instruction.",
     intercepted, CAUSE_INTERCEPTS, .event = EVENT_INSTRUCTIONS},
    {0},
};
/* clang-format on */
