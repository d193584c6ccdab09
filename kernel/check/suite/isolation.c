/* Each CPU's PMU is its own. */
#include "kernel/check/catalogue.h"
#include "lib/libc.h"

#define PEER_ITERATIONS UINT64_C(500000)

static void same_shape(struct trial *trial)
{
    const struct tested_pmu *ours = trial->pmu, *theirs = &trial->peer->pmu;

    peer_run(trial->peer, peer_ready);
    if (ours->core_type != theirs->core_type) {
        trial_skip(trial, "a second core of the same kind");
        return;
    }
    trial_expect(trial, "as CPU %u: %#x, %#x, %#x, %#x", trial->peer->cpu, theirs->leaf.eax,
                 theirs->leaf.ebx, theirs->leaf.ecx, theirs->leaf.edx);
    trial_observe(trial, memcmp(&ours->leaf, &theirs->leaf, sizeof(ours->leaf)) == 0,
                  "%#x, %#x, %#x, %#x", ours->leaf.eax, ours->leaf.ebx, ours->leaf.ecx,
                  ours->leaf.edx);
}

static void write_registers(struct peer *peer)
{
    FOR_EACH_PMC (pmc, &peer->pmu) {
        if (pmc->state != PMC_USABLE)
            continue;
        pmc_load(pmc, SURVEY_PATTERN);
        if (!pmc->fixed)
            wrmsr(pmc->select_msr, pmc_select(pmc, EVENT_OWN));
    }
}

static void own_registers(struct trial *trial)
{
    peer_run(trial->peer, write_registers);
    trial_counters(trial, pmc_changed_since_reset(trial->pmu), 0, "changed by the other CPU");
}

static void count_a_loop(struct peer *peer)
{
    const struct pmc *pmc = pmc_find(&peer->pmu, EVENT_OWN, NULL);

    if (pmc)
        pmc_count(pmc, pmc_select(pmc, EVENT_OWN), work_loop, PEER_ITERATIONS);
}

static uint64_t count_beyond_own(struct trial *trial)
{
    pmc_start(trial->pmc, trial_select(trial));
    uint64_t own = peer_run(trial->peer, count_a_loop);

    pmc_stop(trial->pmc);
    /* A long wait on an inexact counter must not pass for a leak. */
    own = about(own).high;
    return max_u64(pmc_read(trial->pmc), own) - own;
}

static void own_counts(struct trial *trial)
{
    peer_run(trial->peer, peer_ready);
    trial_attempts(trial, count_beyond_own, at_most(PEER_ITERATIONS / 10),
                   "extra instructions while the other CPU runs 1,000,000");
}

static void take_an_interrupt(struct peer *peer)
{
    const struct pmc *pmc = pmc_find(&peer->pmu, EVENT_OWN, NULL);

    pmi_watch(&peer->pmi, APIC_DELIVER_NMI);
    if (pmc && pmc->reaches_top)
        pmi_provoke(&peer->pmi, pmc, pmc_select(pmc, EVENT_OWN) | PERFEVTSEL_INT, false);
}

static void own_overflows(struct trial *trial)
{
    const struct tested_pmu *pmu = trial->pmu;

    pmi_watch(&trial->pmi, APIC_DELIVER_NMI);
    peer_run(trial->peer, take_an_interrupt);
    uint64_t status = tested_pmu_has(pmu, HAS_GLOBAL) ? pmc_overflow_status(pmu) : 0;

    trial_expect(trial, "0 interrupts, status 0");
    trial_observe(trial, !trial->pmi.interrupts && !status, "%lu interrupts, status %lx",
                  trial->pmi.interrupts, status);
}

/* clang-format off */
const struct check isolation_checks[] = {
    {"smp.same-shape", "Two cores of one kind enumerate the same PMU.",
     same_shape, CAUSE_ENUMERATION, .scope = ON_PMU, .needs = HAS_PEER},
    {"smp.registers", "Another CPU's writes do not reach this CPU's registers.",
     own_registers, CAUSE_SHARED, .scope = ON_PMU, .needs = HAS_PEER},
    {"smp.counts", "Another CPU's instructions do not enter this CPU's count.",
     own_counts, CAUSE_SHARED, .scope = ON_FIRST, .event = EVENT_INSTRUCTIONS, .needs = HAS_PEER},
    {"smp.overflows", "Another CPU's overflow neither interrupts this CPU nor sets its status.",
     own_overflows, CAUSE_SHARED, .scope = ON_PMU, .needs = HAS_PEER | HAS_APIC},
    {0},
};
/* clang-format on */
