/* The rare paths of the PMI handler, which all its forms share. */
#include "overflow.h"
#include "internal/period.h"
#include "internal/support.h"

/* Times are in units of 2^16 ticks of the TSC, so that one store of 32 bits sets them. */
enum {
    TIME_SHIFT = 16,
    /* A tenth of a second or so, for which Linux's amd_pmu_adjust_nmi_window() also claims NMIs. */
    LATEST_INTERRUPT = 1 << 12,
    LONGEST_SKID = 4,
    MOST_UNCOUNTED = 8, /* switches that can pass while an interrupt is on its way */
};

/* Never 0, which stands for no time. */
static uint32_t time_now(void)
{
    return (uint32_t)(pmu_read_tsc() >> TIME_SHIFT) | 1;
}

int64_t pmu_awaited_interrupts(const struct pmu_sampler *sampler)
{
    uint64_t overflows = sampler->uncounted;

    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++)
        overflows += sampler->counter[slot].overflows;
    return (int64_t)(overflows - sampler->interrupts - sampler->settled);
}

void pmu_await_interrupt(struct pmu_sampler *sampler)
{
    sampler->awaited_since = time_now();
    PMU_BARRIER();
}

/*
 * An interrupt that follows another within a skid may be the awaited one, and have served a newer
 * overflow. Then the wait is for that overflow's interrupt, and starts again.
 */
void pmu_pmi_update_wait(struct pmu_sampler *sampler, uint32_t slots)
{
    uint32_t now = time_now();

    if (slots & (slots - 1) || now - sampler->served_at <= LONGEST_SKID)
        sampler->awaited_since = now;
    else if (now - sampler->awaited_since > LATEST_INTERRUPT)
        sampler->awaited_since = 0;
    sampler->served_at = now;
}

/* Interrupts that are raised together arrive as one, so some that are awaited never come. */
static int most_still_to_come(const struct pmu_sampler *sampler)
{
    int most = sampler->uncounted < MOST_UNCOUNTED ? (int)sampler->uncounted : MOST_UNCOUNTED;

    if (!sampler->awaited_since || time_now() - sampler->awaited_since > LATEST_INTERRUPT)
        return 0;
    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++)
        most += sampler->counter[slot].overflows != 0;
    return most;
}

/*
 * A counter can be reloaded, stopped or switched out before its own interrupt arrives. So an
 * interrupt that finds no overflow is still ours while overflows outnumber interrupts.
 */
uint32_t pmu_pmi_without_overflow(struct pmu_sampler *sampler)
{
    int64_t awaited = pmu_awaited_interrupts(sampler);
    int most = most_still_to_come(sampler);

    if (awaited > most) {
        sampler->settled += awaited - most;
        awaited = most;
    }
    if (awaited <= 0 && !sampler->stopping) {
        sampler->not_ours++;
        return PMU_PMI_NOT_OURS;
    }
    sampler->settled++;
    sampler->late++;
    return PMU_PMI_LATE;
}

/*
 * Stopping and starting run the same instructions, so each counter misses an equal stretch. There
 * are few of them, as the rest of the handler counts towards the next period. Once
 * pmu_sampler_stop() has begun, the two control values are equal, and nothing starts again.
 */
void pmu_pmi_set_running(struct pmu_sampler *sampler, bool running)
{
    const struct pmu_ops *ops = &sampler->pmu->ops;
    uint64_t keep = running ? UINT64_MAX : ~PMU_SELECT_ENABLE;

    if (sampler->run_control == sampler->idle_control)
        return;
    PMU_FOR_EACH_SLOT (slot, sampler->pass.slots & PMU_GENERAL_SLOTS)
        ops->write_msr(ops->context, sampler->select_msr[slot], sampler->pass.select[slot] & keep);
}
