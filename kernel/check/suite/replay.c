/* What the debugger rr tests when it starts, beyond the other checks. It counts only ring 3. */
#include "kernel/check/catalogue.h"
#include "kernel/check/user.h"

#define ITERATIONS         UINT64_C(100000)
#define LOCKED             100
#define CHECKPOINT_COUNTER 2

static uint64_t in_ring_3(const struct trial *trial)
{
    return trial_select(trial) & ~PERFEVTSEL_OS;
}

static void ticks(struct trial *trial)
{
    struct stimulus loop = {in_ring_3(trial), user_work_loop, ITERATIONS};

    trial_count(trial, trial_window(trial, loop, exactly(ITERATIONS)), exactly(ITERATIONS),
                "conditional branches");
}

/* The handler is not told of the counter, and so leaves it alone. With its status still set, the
 * LVT entry must stay masked. */
static uint64_t count_through_interrupt(struct trial *trial)
{
    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    trial->pmi.leaves_lvt = true;
    pmc_load(trial->pmc, -PMC_PERIOD);
    pmc_start(trial->pmc, in_ring_3(trial) | PERFEVTSEL_INT);
    user_work_loop(ITERATIONS);
    pmc_stop(trial->pmc);
    pmi_linger();
    return pmc_read(trial->pmc) + PMC_PERIOD;
}

static void interrupted(struct trial *trial)
{
    count_through_interrupt(trial);
    if (!trial->pmi.interrupts) {
        trial_skip(trial, "interrupts");
        return;
    }
    tested_pmu_reset(trial->pmu);
    trial_attempts(trial, count_through_interrupt, exactly(ITERATIONS), "conditional branches");
}

static void locked_additions(uint64_t amount)
{
    uint32_t word = 0;

    while (amount--)
        __asm__ volatile("lock addl $1, %0" : "+m"(word));
}

static void spec_lock_map(struct trial *trial)
{
    uint64_t speculated = pmc_count(trial->pmc, trial_select(trial), locked_additions, LOCKED);

    trial->found = speculated;
    trial_observe(trial, true, "%lu in %d locked additions", speculated, LOCKED);
}

static void transactional_fields(struct trial *trial)
{
    const struct pmc *pmc = trial->pmc;
    uint64_t select =
        PERFEVTSEL_IN_TX | (pmc->index == CHECKPOINT_COUNTER ? PERFEVTSEL_IN_TX_CP : 0);

    wrmsr(pmc->select_msr, select);
    trial_register(trial, rdmsr(pmc->select_msr), select);
}

static void outside_transactions(struct trial *trial)
{
    uint64_t select = trial_select(trial) | PERFEVTSEL_IN_TX;

    trial_count(trial, pmc_count(trial->pmc, select, work_loop, PMC_PERIOD), exactly(0),
                "instructions");
}

/* The second of the two windows shows that a restart keeps the count. */
static uint64_t count_checkpointed(struct trial *trial)
{
    for (unsigned window = 0; window < 2; window++) {
        pmc_start(trial->pmc, trial_select(trial) | PERFEVTSEL_IN_TX_CP);
        work_loop(ITERATIONS / 2);
        pmc_stop(trial->pmc);
    }
    return pmc_read(trial->pmc);
}

static void checkpointed(struct trial *trial)
{
    if (trial->pmc->index == CHECKPOINT_COUNTER)
        trial_attempts(trial, count_checkpointed, about(ITERATIONS), "branches");
}

/* clang-format off */
const struct check replay_checks[] = {
    {"replay.ticks", "Conditional branches in ring 3, by which rr tells time, are counted exactly.",
     ticks, CAUSE_TICKS, .scope = ON_FIRST, .event = EVENT_CONDITIONAL},
    {"replay.interrupted", "An overflow's interrupt adds nothing to the count of those branches.",
     interrupted, CAUSE_TICKS, .scope = ON_FIRST, .event = EVENT_CONDITIONAL, .needs = HAS_APIC},
    {"replay.spec-lock-map", "On Zen, the locked instructions that were run speculatively.",
     spec_lock_map, FINDING_SPEC_LOCK_MAP, .scope = ON_FIRST, .event = EVENT_SPECULATED_LOCKS},
    {"tsx.fields", "IN_TX reads back from each event select, and IN_TXCP from that of counter 2.",
     transactional_fields, CAUSE_TRANSACTIONAL, .scope = ON_GENERAL, .needs = HAS_TSX},
    {"tsx.outside", "With IN_TX, nothing outside a transaction is counted.",
     outside_transactions, CAUSE_TRANSACTIONAL, .scope = ON_GENERAL, .needs = HAS_TSX},
    {"tsx.checkpointed", "With IN_TXCP, counter 2 counts all that is outside a transaction.",
     checkpointed, CAUSE_TRANSACTIONAL, .scope = ON_GENERAL, .event = EVENT_BRANCHES,
     .needs = HAS_TSX},
    {0},
};
/* clang-format on */
