/* Samples from the ops that IBS tags. */
#include "kernel/sample/source.h"

enum apic_register ibs_lvt_register(const struct sampling *sampling)
{
    return APIC_LVT_EXTENDED + 16 * sampling->context->precise.lvt_offset;
}

static enum pmu_result arm(struct sampling *sampling)
{
    enum pmu_result result =
        pmu_ibs_arm(&sampling->ibs, &sampling->context->precise, sampling->event,
                    sampling->first_period, sampling->options.with_data);

    pmu_ibs_set_period(&sampling->ibs, sampling->period);
    apic_write(ibs_lvt_register(sampling), sampling->lvt);
    return result;
}

static void start(struct sampling *sampling)
{
    pmu_ibs_resume(&sampling->ibs);
}

static void stop(struct sampling *sampling)
{
    pmu_ibs_stop(&sampling->ibs);
}

/* A tag that the stop overtook still interrupts, and is then a stray. */
static void finish(struct sampling *sampling)
{
    const struct pmu_ibs *ibs = &sampling->ibs;

    sampling->figures.period = ibs->period;
    sampling->figures.total = ibs->total;
    sampling->figures.overflows = ibs->tags;
    sampling->figures.missed = ibs->missed && !sampling->figures.stray;
}

static void set_running(struct sampling *sampling, bool on)
{
    if (on)
        pmu_ibs_resume(&sampling->ibs);
    else
        pmu_ibs_pause(&sampling->ibs);
}

static void set_period(struct sampling *sampling, uint64_t period)
{
    pmu_ibs_set_period(&sampling->ibs, period);
}

/* IBS cannot choose a ring. A trial is about the interrupts, and so takes every op. */
static bool serve(struct sampling *sampling, const struct interruption *at)
{
    struct pmu_precise_sample sample;
    enum pmu_ibs_outcome outcome = pmu_ibs_interrupt(&sampling->ibs, &sample);

    if (outcome == PMU_IBS_NOT_OURS) {
        sampling->figures.stray++;
        return false;
    }
    sample.tsc = rdtsc();
    if (sampling->trial_samples ||
        (outcome == PMU_IBS_SAMPLE && ring_of(sampling, sample.ip) & sampling->event->rings))
        sampling_take(sampling, &sample, at);
    return true;
}

const struct sample_source ibs_source = {
    .arm = arm,
    .start = start,
    .stop = stop,
    .finish = finish,
    .set_running = set_running,
    .set_period = set_period,
    .serve = serve,
};
