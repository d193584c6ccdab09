#include "kernel/sample/sampling.h"

#include "kernel/probe/function_trap.h"
#include "kernel/sample/source.h"
#include "lib/random.h"

/* Under --function a period varies by up to this fraction, each way. */
#define VARIATION     8
#define IBS_VARIATION 2

uint64_t sampling_clamp_period(const struct context *context, const struct pmu_event *event,
                               uint64_t period)
{
    return event->precision ? pmu_precise_clamp_period(&context->precise, event, period)
                            : pmu_clamp_period(&context->pmu.caps, event, period);
}

uint64_t sampling_smallest_buffer(const struct sample_options *options)
{
    return align_up(capture_largest(options) + PMU_PEBS_LEAST_MEMORY, SAMPLING_SMALLEST_BUFFER);
}

void sampling_lose(struct sampling *sampling)
{
    sampling->lost++;
    if (sampling->trial_samples)
        sampling->source->set_period(sampling, UINT64_MAX);
}

/* Samples in the probes are dropped, and a fixed period could fall into step with the calls. IBS
 * counts the probes' own ops, and starts afresh from a tag that a pause overtakes. */
static void vary_period(struct sampling *sampling)
{
    uint64_t reach =
        sampling->first_period / (sampling->source == &ibs_source ? IBS_VARIATION : VARIATION);

    if (sampling->context->thread.tally && !sampling->trial_samples)
        sampling->source->set_period(
            sampling, sampling->period - reach + random_next(&sampling->random) % (2 * reach + 1));
}

/* The hardware runs only inside the functions and their probes. So a precise sample of the
 * workload's own code is good, even if its interrupt came in the probe that follows. */
static bool is_of_workload(const struct sampling *sampling, uint64_t address)
{
    const struct workload *workload = sampling->workload;
    const struct object *object =
        object_at(workload->object, workload_locate(workload, address | sampling->running.tag));

    return sampling->event->precision && object && object != kernel_object() &&
           !probes_find_breakpoint(address);
}

void sampling_take(struct sampling *sampling, const struct pmu_precise_sample *taken,
                   const struct interruption *at)
{
    const struct tally *tally = sampling->context->thread.tally;

    if (tally && !sampling->trial_samples) {
        if (at && !function_trap_is_inside(tally, at->frame))
            at = NULL;
        if (probes_locate(taken->ip) != taken->ip || (!at && !is_of_workload(sampling, taken->ip)))
            return;
    }
    if (sampling->next > sampling->last)
        sampling_lose(sampling);
    else if (sampling->trial_samples)
        sampling->next = (struct sample *)&sampling->next->address[1];
    else
        capture_sample(sampling, taken, at);
}

/* The hardware stands still meanwhile, so that it sees the same of the handler at any depth of
 * stack. An interrupt that comes late must not start it again. */
static bool serve(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct sampling *sampling = state;
    bool is_ours = sampling->source->serve(sampling, &(struct interruption){frame, rbp});

    if (is_ours)
        vary_period(sampling);
    if (is_ours && sampling->options.by_vector)
        apic_write(APIC_EOI, 0);
    sampling->source->set_running(sampling, !sampling->is_off);
    return is_ours;
}

static bool serve_with_branches(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    const struct pmu_lbr *lbr = &((struct sampling *)state)->context->lbr;

    pmu_lbr_pause(lbr, &raw_access, NULL);

    bool is_ours = serve(state, frame, rbp);

    pmu_lbr_resume(lbr, &raw_access, NULL);
    return is_ours;
}

static void switch_samples(void *state, bool on)
{
    struct sampling *sampling = state;

    if (sampling->is_off != on)
        return;
    sampling->is_off = !on;
    sampling->source->set_running(sampling, on);
}

/* What the hardware still holds belongs to the code that ran before. */
static void follow_program(void *state, const struct running_code *next)
{
    struct sampling *sampling = state;
    bool is_another =
        next->task != sampling->running.task || next->space != sampling->running.space;

    if (next->tag != sampling->running.tag && sampling->source->drain) {
        bool was_on = !sampling->is_off;

        switch_samples(sampling, false);
        sampling->source->drain(sampling);
        switch_samples(sampling, was_on);
    }
    if (is_another)
        pmu_lbr_clear(&sampling->context->lbr);
    sampling->running = *next;
}

static enum vector vector_of(const struct sampling *sampling)
{
    return sampling->options.by_vector ? VECTOR_PMI : VECTOR_NMI;
}

static void mask_interrupt(const struct sampling *sampling)
{
    apic_restore_mode();
    apic_write(sampling->source == &ibs_source ? ibs_lvt_register(sampling) : APIC_LVT_PERFORMANCE,
               sampling->lvt | APIC_MASKED);
}

static void empty_buffer(struct sampling *sampling)
{
    char *buffer = (char *)sampling->options.buffer;
    char *last = buffer + sampling->options.buffer_size - capture_largest(&sampling->options);

    if (sampling->trial_samples)
        last = buffer + sampling->trial_samples * SAMPLE_SIZE(1);
    sampling->lost = 0;
    sampling->figures = (struct sampling_figures){0};
    sampling->next = sampling->options.buffer;
    sampling->last = (struct sample *)last;
}

static void connect(struct sampling *sampling)
{
    static const struct sample_source *const sources[] = {
        [PMU_NO_FACILITY] = &overflow_source, [PMU_PEBS] = &pebs_source, [PMU_IBS] = &ibs_source};
    fast_handler *handler = samples_need_lbr(&sampling->options) ? serve_with_branches : serve;

    sampling->source = sources[sampling_facility(sampling)];
    sampling->is_off = true;
    sampling->lvt = sampling->options.by_vector ? VECTOR_PMI : APIC_DELIVER_NMI;
    mask_interrupt(sampling);
    traps_set_fast_handler(vector_of(sampling),
                           overflow_is_flat(sampling) ? overflow_take_flat : handler, sampling);
    if (sampling->options.by_vector)
        interrupts_enable();
}

static void disconnect(const struct sampling *sampling)
{
    interrupts_disable();
    mask_interrupt(sampling);
    traps_set_fast_handler(vector_of(sampling), NULL, NULL);
}

/* It comes before the handler is connected, which pauses and resumes the records. */
static enum pmu_result start_branch_records(struct sampling *sampling)
{
    const struct sample_options *options = &sampling->options;
    struct pmu_lbr *lbr = &sampling->context->lbr;

    if (!samples_need_lbr(options))
        return PMU_OK;
    pmu_lbr_choose(lbr, samples_lbr_kinds(options), branch_rings_of(sampling));
    return pmu_lbr_start(lbr);
}

static void start(void *state)
{
    struct sampling *sampling = state;
    struct thread *thread = &sampling->context->thread;

    sampling->running = (struct running_code){.tag = thread->address_tag};
    thread->switch_meter = switch_samples;
    thread->follow_program = follow_program;
    thread->meter = sampling;
    pmu_lbr_clear(&sampling->context->lbr);
    sampling->start_tsc = rdtsc();
    sampling->is_off = false;
    sampling->source->start(sampling);
    if (thread->tally && !sampling->trial_samples) {
        thread->tally->switch_meter = switch_samples;
        thread->tally->meter = sampling;
        switch_samples(sampling, false);
    }
}

static void stop(void *state)
{
    struct sampling *sampling = state;
    struct thread *thread = &sampling->context->thread;

    sampling->is_off = true;
    sampling->source->stop(sampling);
    sampling->stop_tsc = rdtsc();
    thread->switch_meter = NULL;
    thread->follow_program = NULL;
}

static bool sample_call(struct sampling *sampling, struct call *call)
{
    const struct call_sampler sampler = {start, stop, sampling};

    empty_buffer(sampling);
    connect(sampling);
    sampling->result = sampling->source->arm(sampling);
    call->sampler = &sampler;
    bool finished = sampling->result != PMU_OK || thread_call(&sampling->context->thread, call);

    call->sampler = NULL;
    if (!finished)
        stop(sampling);
    disconnect(sampling);
    sampling->source->finish(sampling);
    return finished;
}

bool sampling_run(void *state, struct call *call)
{
    struct sampling *sampling = state;
    struct noise *noise = &sampling->noise;

    *noise = (struct noise){0};
    noise_begin_run(noise, &sampling->context->pmu, &sampling->context->thread);
    sampling->result = start_branch_records(sampling);

    bool finished = sampling->result != PMU_OK || sample_call(sampling, call);

    pmu_lbr_stop(&sampling->context->lbr);
    noise_end_run(noise, &sampling->context->pmu);
    /* Those that are no overflow are the profile's strays. */
    noise->interrupts = 0;
    noise->disturbed_runs = noise->latest.smi;
    return finished;
}
