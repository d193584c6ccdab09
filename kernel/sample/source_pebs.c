/* Samples from the records that PEBS writes. */
#include "kernel/sample/source.h"

#define PEBS_ALIGNMENT 64

/* Its records are larger than samples, so what it holds at the end always finds room. */
static uint64_t memory_for_records(const struct sampling *sampling)
{
    if (sampling_interrupts_for_each(sampling))
        return PMU_PEBS_LEAST_MEMORY;
    return align_down(sampling->options.buffer_size / 2, PEBS_ALIGNMENT);
}

static enum pmu_result arm(struct sampling *sampling)
{
    uint64_t size = memory_for_records(sampling);
    uint64_t end = (uint64_t)sampling->options.buffer + sampling->options.buffer_size;
    uint64_t memory = align_down(end, PEBS_ALIGNMENT) - size;
    const struct pmu_pebs_options options = {
        .period = sampling->period,
        .with_data = sampling->options.with_data,
        .interrupts_for_each = sampling_interrupts_for_each(sampling),
        .memory = (void *)memory,
        .size = size,
    };

    sampling->last = (struct sample *)min_u64((uint64_t)sampling->last,
                                              memory - capture_largest(&sampling->options));
    return pmu_pebs_arm(&sampling->pebs, &sampling->sampler, &sampling->context->precise,
                        sampling->pass, sampling->event, &options);
}

static void start(struct sampling *sampling)
{
    sampling->drain_tsc = sampling->start_tsc;
    pmu_sampler_start(&sampling->sampler);
}

static void stop(struct sampling *sampling)
{
    pmu_pebs_stop(&sampling->pebs);
}

struct draining {
    struct sampling *sampling;
    const struct interruption *at;
    uint64_t from_tsc, to_tsc;
    size_t count, taken;
};

/* Before Skylake a record has no time, and under a hypervisor it may have the host's. */
static void take_record(void *state, const struct pmu_precise_sample *record)
{
    struct draining *draining = state;
    struct pmu_precise_sample sample = *record;
    uint64_t ticks = draining->to_tsc - draining->from_tsc;

    draining->taken++;
    if (sample.tsc - draining->from_tsc > ticks)
        sample.tsc = draining->from_tsc + (uint128_t)ticks * draining->taken / draining->count;
    sampling_take(draining->sampling, &sample, draining->at);
}

/* The buffer's interrupt may come in the middle of a drain. */
static void drain_until(struct sampling *sampling, uint64_t tsc, const struct interruption *at)
{
    if (sampling->is_draining)
        return;
    sampling->is_draining = true;
    pmu_pebs_drain(&sampling->pebs, take_record,
                   &(struct draining){sampling, at, sampling->drain_tsc, tsc,
                                      .count = pmu_pebs_waiting(&sampling->pebs)});
    sampling->drain_tsc = tsc;
    sampling->is_draining = false;
}

static void drain(struct sampling *sampling)
{
    drain_until(sampling, rdtsc(), NULL);
}

static void finish(struct sampling *sampling)
{
    const struct pmu_pebs *pebs = &sampling->pebs;

    sampling->is_draining = false; /* the time limit may have cut a drain short */
    drain_until(sampling, sampling->stop_tsc, NULL);
    sampling->figures.period = pebs->period;
    sampling->figures.total = pebs->total;
    sampling->figures.overflows = pebs->records;
    sampling->figures.missed = pebs->has_stalled;
}

static void set_period(struct sampling *sampling, uint64_t period)
{
    pmu_pebs_set_period(&sampling->pebs, period);
}

static bool serve(struct sampling *sampling, const struct interruption *at)
{
    pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);

    bool is_ours = pmu_pebs_acknowledge(&sampling->pebs);

    if (is_ours)
        drain_until(sampling, rdtsc(), sampling_interrupts_for_each(sampling) ? at : NULL);
    else
        sampling->figures.stray++;
    unmask_pmi(sampling);
    return is_ours;
}

const struct sample_source pebs_source = {
    .arm = arm,
    .start = start,
    .stop = stop,
    .finish = finish,
    .set_running = overflow_set_running,
    .set_period = set_period,
    .serve = serve,
    .drain = drain,
};
