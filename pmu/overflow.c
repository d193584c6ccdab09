/* The rare paths of the PMI handler, which all its forms share. */
#include "overflow.h"
#include "internal/period.h"
#include "internal/support.h"

/* About a tenth of a second, for which Linux's amd_pmu_adjust_nmi_window() also claims NMIs. */
#define LATEST_INTERRUPT_TICKS (UINT64_C(1) << 28)

static uint64_t overflows_seen(const struct pmu_sampler *sampler)
{
    uint64_t overflows = sampler->uncounted;

    for (unsigned slot = 0; slot < PMU_MAX_COUNTERS; slot++)
        overflows += sampler->counter[slot].overflows;
    return overflows;
}

int64_t pmu_awaited_interrupts(const struct pmu_sampler *sampler)
{
    return (int64_t)(overflows_seen(sampler) - sampler->interrupts - sampler->settled);
}

/* Interrupts that are raised together arrive as one, so some that are awaited never come. */
static void give_up_old_overflows(struct pmu_sampler *sampler)
{
    uint64_t now = pmu_read_tsc();

    if (now - sampler->checked_at < LATEST_INTERRUPT_TICKS)
        return;
    uint64_t overflows = overflows_seen(sampler);
    int64_t old =
        pmu_awaited_interrupts(sampler) - (int64_t)(overflows - sampler->checked_overflows);
    if (old > 0)
        sampler->settled += old;
    sampler->checked_at = now;
    sampler->checked_overflows = overflows;
}

/*
 * A counter can be reloaded, stopped or switched out before its own interrupt arrives. So an
 * interrupt that finds no overflow is still ours while overflows outnumber interrupts.
 */
uint32_t pmu_pmi_without_overflow(struct pmu_sampler *sampler)
{
    if (pmu_awaited_interrupts(sampler) > 0)
        give_up_old_overflows(sampler);
    if (pmu_awaited_interrupts(sampler) <= 0 && !sampler->stopping) {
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
