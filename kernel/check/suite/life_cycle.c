/* A reset must clear the PMU. Saving and restoring the machine, or migrating it, must keep it. */
#include "kernel/check/catalogue.h"
#include "kernel/check/operator.h"
#include "kernel/check/user.h"

#define USER_ITERATIONS 200000

/* No two counters get the same value, and no firmware would leave one of these. */
static uint64_t marked_value(const struct pmc *pmc)
{
    return SURVEY_PATTERN + 0x1000 * (1 + (uint64_t)__builtin_ctzl(pmc->bit));
}

/* Ring 3 alone, so that nothing moves while the operator is at work. */
static uint64_t marked_select(const struct pmc *pmc)
{
    bool takes_branches = pmc->index % 2 && !pmc->fixed && pmc_counts(pmc, EVENT_BRANCHES);

    return pmc_select(pmc, takes_branches ? EVENT_BRANCHES : EVENT_OWN) & ~PERFEVTSEL_OS;
}

static const struct pmc *first_wrapping(const struct tested_pmu *pmu, const struct pmc *other)
{
    FOR_EACH_PMC (pmc, pmu)
        if (pmc != other && pmc->state == PMC_USABLE && pmc->reaches_top)
            return pmc;
    return NULL;
}

static void leave_overflow_pending(const struct pmc *pmc)
{
    if (pmc && tested_pmu_has(pmc->pmu, HAS_GLOBAL))
        pmc_overflow(pmc, pmc_select(pmc, EVENT_OWN));
}

/* False unless the operator did it. */
static bool accept_answer(struct trial *trial, enum answer answer)
{
    if (answer == ANSWER_LEAVE_OUT)
        trial_skip(trial, "the step that the operator left out");
    if (answer == ANSWER_NONE) {
        trial_expect(trial, "a key on the serial line");
        trial_observe(trial, false, "none in %d minutes", OPERATOR_MINUTES);
        trial->result = RESULT_ERROR;
    }
    return answer == ANSWER_DONE;
}

/* The counters stay disabled, or the next boot would take those that survive for firmware's. */
static _Noreturn void prepare_for_reset(const struct tested_pmu *pmu)
{
    tested_pmu_reset(pmu);
    leave_overflow_pending(first_wrapping(pmu, NULL));
    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->state != PMC_USABLE)
            continue;
        pmc_load(pmc, marked_value(pmc));
        if (!pmc->fixed)
            wrmsr(pmc->select_msr, marked_select(pmc));
    }
    operator_await_reset();
}

/* Firmware may have used the counters since, so only our own marks count against the machine. */
static void cleared_by_reset(struct trial *trial)
{
    enum answer answer = operator_ask(STEP_START);

    if (answer == ANSWER_PREPARE)
        prepare_for_reset(trial->pmu);
    if (!accept_answer(trial, answer))
        return;
    trial_expect(trial, "nothing from before the reset");
    FOR_EACH_PMC (pmc, trial->pmu) {
        trial->pmc = pmc;
        if (pmc->state != PMC_USABLE)
            continue;
        if (pmc->saved_value == marked_value(pmc))
            trial_observe(trial, false, "the old count");
        else if (!pmc->fixed && pmc->saved_select == marked_select(pmc))
            trial_observe(trial, false, "the old event select");
        else if (pmc == first_wrapping(trial->pmu, NULL) && trial->pmu->saved_status & pmc->bit)
            trial_observe(trial, false, "the old overflow");
        else
            trial_observe(trial, true, "nothing");
    }
}

struct registers {
    uint64_t values[MAX_PMCS], selects[MAX_PMCS];
    uint64_t control, status;
};

static void read_registers(const struct tested_pmu *pmu, struct registers *registers)
{
    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->state == PMC_USABLE) {
            registers->values[pmc - pmu->pmcs] = pmc_read(pmc);
            registers->selects[pmc - pmu->pmcs] = rdmsr(pmc->select_msr);
        }
    }
    if (tested_pmu_has(pmu, HAS_GLOBAL)) {
        registers->control = rdmsr(pmu->control_msr);
        registers->status = pmc_overflow_status(pmu);
    }
}

/* The trial's counter is about to overflow. Another has done so, and is globally disabled. */
static void prepare_to_travel(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;
    const struct pmc *overflowed = first_wrapping(pmu, trial->pmc);

    leave_overflow_pending(overflowed);
    if (overflowed && tested_pmu_has(pmu, HAS_GLOBAL))
        pmc_enable_globally(pmu, pmu->usable & ~overflowed->bit);
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    pmi_arm(&trial->pmi, trial->pmc, marked_select(trial->pmc) | PERFEVTSEL_INT, PMC_PERIOD);
    FOR_EACH_PMC (pmc, pmu) {
        if (pmc->state == PMC_USABLE && pmc != trial->pmc) {
            pmc_load(pmc, marked_value(pmc));
            pmc_start(pmc, marked_select(pmc));
        }
    }
}

static void compare_registers(struct trial *trial, const struct registers *before,
                              const struct registers *after)
{
    FOR_EACH_PMC (pmc, trial->pmu) {
        size_t i = pmc - trial->pmu->pmcs;
        bool kept_value = before->values[i] == after->values[i];
        bool kept_select = before->selects[i] == after->selects[i];

        trial->pmc = pmc;
        if (pmc->state == PMC_USABLE)
            trial_observe(trial, kept_value && kept_select, "count %s, programming %s",
                          kept_value ? "kept" : "lost", kept_select ? "kept" : "lost");
    }
    trial->pmc = NULL;
    if (before->control != after->control)
        trial_observe(trial, false, "global control %#lx, not %#lx", after->control,
                      before->control);
    if (before->status != after->status)
        trial_observe(trial, false, "status %#lx, not %#lx", after->status, before->status);
}

static void survives(struct trial *trial, enum step step)
{
    struct registers before = {0}, after = {0};

    prepare_to_travel(trial);
    read_registers(trial->pmu, &before);
    if (!accept_answer(trial, operator_ask(step)))
        return;
    read_registers(trial->pmu, &after);
    user_work_loop(USER_ITERATIONS);
    trial_expect(trial, "every register as it was, and then 1 interrupt");
    compare_registers(trial, &before, &after);
    trial_observe(trial, trial->pmi.interrupts == 1, "interrupts: %lu", trial->pmi.interrupts);
}

static void survives_restore(struct trial *trial)
{
    survives(trial, STEP_RESTORE);
}

static void survives_migration(struct trial *trial)
{
    survives(trial, STEP_MIGRATION);
}

/* clang-format off */
const struct check reset_checks[] = {
    {"life.reset", "No count, event select or overflow outlasts a reset of the machine.",
     cleared_by_reset, CAUSE_SURVIVES_RESET, .scope = ON_PMU, .needs = HAS_OPERATOR},
    {0},
};

const struct check travel_checks[] = {
    {"life.restore", "Counts, their programming and a pending overflow survive save and restore.",
     survives_restore, CAUSE_STATE_LOST, .scope = ON_FIRST, .needs = HAS_OPERATOR | HAS_APIC},
    {"life.migration", "Counts, their programming and a pending overflow survive live migration.",
     survives_migration, CAUSE_STATE_LOST, .scope = ON_FIRST, .needs = HAS_OPERATOR | HAS_APIC},
    {0},
};
/* clang-format on */
