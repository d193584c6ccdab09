#include "kernel/sample/sampling.h"

#include "arch/apic.h"
#include "kernel/probe/function_trap.h"
#include "kernel/request/limits.h"
#include "lib/random.h"

#define PERIOD_VARIATION 8 /* by up to this fraction, each way */

static inline uint64_t raw_read_msr(void *unused, uint32_t msr)
{
    (void)unused;
    return rdmsr(msr);
}

static inline void raw_write_msr(void *unused, uint32_t msr, uint64_t value)
{
    (void)unused;
    wrmsr(msr, value);
}

static inline void unmask_pmi(void *sampling)
{
    apic_write(APIC_LVT_PERFORMANCE, ((const struct sampling *)sampling)->lvt);
}

static const struct pmu_raw_access raw_access = {raw_read_msr, raw_write_msr, unmask_pmi};

/* A program's stacks may be anywhere, and have only the pages that it has used. */
static inline bool is_on_stack(const struct sampling *sampling, uint64_t address, uint64_t size)
{
    if (address % 8 || address < sampling->stack.start || address > sampling->stack.end - size)
        return false;
    return !sampling->stack_is_paged ||
           (paging_query(address, NULL, NULL) && (address % PAGE_SIZE + size <= PAGE_SIZE ||
                                                  paging_query(address + size - 1, NULL, NULL)));
}

/* Only the workload's stack is read, and only upwards, so no RSP or RBP can fault or loop. */
static inline uint32_t walk_stack(const struct sampling *sampling, uint64_t rsp, uint64_t frame,
                                  uint64_t *callers)
{
    uint64_t tag = *sampling->address_tag, lowest = 0;
    uint32_t count = 1;

    callers[0] =
        is_on_stack(sampling, rsp, 8) && *(const uint64_t *)rsp ? *(const uint64_t *)rsp | tag : 0;
    while (count < MAX_CHAIN_DEPTH && frame >= lowest && is_on_stack(sampling, frame, 16)) {
        const uint64_t *saved = (const uint64_t *)frame;

        /* Without frame pointers RBP may point at any data of a program's. */
        if (sampling->stack_is_paged && (!saved[1] || saved[1] >= LOWER_HALF_END))
            break;
        callers[count++] = saved[1] | tag;
        lowest = frame + 16;
        frame = saved[0];
    }
    return count;
}

static __attribute__((cold, noinline)) bool lose_sample(struct sampling *sampling)
{
    sampling->lost++;
    if (sampling->trial_samples)
        pmu_sampler_set_period(&sampling->sampler, pmu_first_slot(sampling->pass->slots),
                               UINT64_MAX);
    if (sampling->options.by_vector)
        apic_write(APIC_EOI, 0);
    return true;
}

static inline __attribute__((always_inline)) bool store_sample(struct sampling *sampling,
                                                               const struct interrupt_frame *frame,
                                                               uint64_t rbp, bool chains,
                                                               bool by_vector)
{
    struct sample *sample = sampling->next;
    uint32_t depth = 1;

    if (sample > sampling->last)
        return lose_sample(sampling);
    __asm__ volatile("rdtsc" : "=a"(sample->tsc_low), "=d"(sample->tsc_high));
    sample->address[0] = frame->rip | *sampling->address_tag;
    if (chains) {
        depth += walk_stack(sampling, frame->rsp, rbp, &sample->address[1]);
        sample->depth = depth;
    }
    sampling->next = (struct sample *)&sample->address[depth];
    if (by_vector)
        apic_write(APIC_EOI, 0);
    return true;
}

/* False for an interrupt that is not an overflow at all. */
static __attribute__((noinline)) bool reload_in_general(struct sampling *sampling)
{
    uint32_t slots = pmu_overflow_inline(&sampling->sampler, &raw_access, sampling);

    return slots != PMU_PMI_NOT_OURS && slots != PMU_PMI_LATE;
}

static __attribute__((noinline)) bool flat_sample_in_general(struct sampling *sampling,
                                                             const struct interrupt_frame *frame)
{
    return reload_in_general(sampling) &&
           store_sample(sampling, frame, 0, false, sampling->options.by_vector);
}

/* The usual case makes no call but in its tail, so it saves no register beyond the entry's. */
#define FLAT_HANDLER(name, by_vector)                                                              \
    static bool name(void *state, const struct interrupt_frame *frame, uint64_t rbp)               \
    {                                                                                              \
        struct sampling *sampling = state;                                                         \
        if (!pmu_overflow_fast_path(&sampling->sampler, &raw_access, sampling))                    \
            return flat_sample_in_general(sampling, frame);                                        \
        return store_sample(sampling, frame, rbp, false, by_vector);                               \
    }

FLAT_HANDLER(flat_sample_by_nmi, false)
FLAT_HANDLER(flat_sample_by_vector, true)

static bool sample_with_pause(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct sampling *sampling = state;

    if (!pmu_overflow_fast_path(&sampling->sampler, &raw_access, sampling) &&
        !reload_in_general(sampling))
        return false;
    pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);
    store_sample(sampling, frame, rbp, sampling->options.chains, sampling->options.by_vector);
    pmu_sampler_resume(&sampling->sampler, &raw_access, sampling);
    return true;
}

/* Samples in the probes are dropped, and a fixed period could fall into step with the calls. */
static void vary_period(struct sampling *sampling)
{
    uint64_t reach = sampling->first_period / PERIOD_VARIATION;

    pmu_sampler_set_period(&sampling->sampler, pmu_first_slot(sampling->pass->slots),
                           sampling->period - reach +
                               random_next(&sampling->random) % (2 * reach + 1));
}

/* An interrupt that comes late must not start the counter again. */
static bool sample_when_switched(void *state, const struct interrupt_frame *frame, uint64_t rbp)
{
    struct sampling *sampling = state;
    const struct tally *tally = sampling->context->thread.tally;
    bool is_kept = true;

    if (!reload_in_general(sampling))
        return false;
    pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);
    if (tally && !sampling->trial_samples) {
        is_kept = function_trap_is_inside(tally, frame);
        vary_period(sampling);
    }
    if (is_kept)
        store_sample(sampling, frame, rbp, sampling->options.chains, sampling->options.by_vector);
    else if (sampling->options.by_vector)
        apic_write(APIC_EOI, 0);
    if (!sampling->is_off)
        pmu_sampler_resume(&sampling->sampler, &raw_access, sampling);
    return true;
}

static void switch_samples(void *state, bool on)
{
    struct sampling *sampling = state;

    if (sampling->is_off != on)
        return;
    sampling->is_off = !on;
    if (on)
        pmu_sampler_resume(&sampling->sampler, &raw_access, sampling);
    else
        pmu_sampler_pause(&sampling->sampler, &raw_access, sampling);
}

/*
 * The counter stands still for a chain, so that it sees the same of the handler at any depth. And
 * KVM in Linux 5.10 takes up a reloaded counter's period only when that counter is restarted, which
 * without a global control register nothing else does (amd_pmu_set_msr()).
 */
static fast_handler *handler_for(const struct sampling *sampling)
{
    const struct pmu_caps *caps = &sampling->context->pmu.caps;

    if (sampling->is_switched)
        return sample_when_switched;
    if (sampling->options.chains ||
        (caps->hypervisor && !(caps->features & PMU_HAS_GLOBAL_CONTROL)))
        return sample_with_pause;
    return sampling->options.by_vector ? flat_sample_by_vector : flat_sample_by_nmi;
}

static enum vector vector_of(const struct sampling *sampling)
{
    return sampling->options.by_vector ? VECTOR_PMI : VECTOR_NMI;
}

static void connect(struct sampling *sampling)
{
    size_t largest = SAMPLE_SIZE(sampling->options.chains ? 1 + MAX_CHAIN_DEPTH : 1);
    size_t room = sampling->options.buffer_size - largest;

    /* A trial has no frames. */
    if (sampling->trial_samples)
        room =
            min_u64(room, sampling->trial_samples * SAMPLE_SIZE(sampling->options.chains ? 2 : 1));
    sampling->lost = 0;
    sampling->next = sampling->options.buffer;
    sampling->last = (struct sample *)((char *)sampling->options.buffer + room);
    sampling->lvt = sampling->options.by_vector ? VECTOR_PMI : APIC_DELIVER_NMI;
    apic_restore_mode();
    apic_write(APIC_LVT_PERFORMANCE, sampling->lvt | APIC_MASKED);
    traps_set_fast_handler(vector_of(sampling), handler_for(sampling), sampling);
    if (sampling->options.by_vector)
        interrupts_enable();
}

static void disconnect(const struct sampling *sampling)
{
    interrupts_disable();
    apic_restore_mode();
    apic_write(APIC_LVT_PERFORMANCE, sampling->lvt | APIC_MASKED);
    traps_set_fast_handler(vector_of(sampling), NULL, NULL);
}

static bool arm(struct sampling *sampling)
{
    sampling->result = pmu_sampler_arm(&sampling->sampler, &sampling->context->pmu, sampling->pass,
                                       sampling->event, &sampling->first_period);
    pmu_sampler_set_period(&sampling->sampler, pmu_first_slot(sampling->pass->slots),
                           sampling->period);
    return sampling->result == PMU_OK;
}

static void start(void *state)
{
    struct sampling *sampling = state;
    struct thread *thread = &sampling->context->thread;

    sampling->start_tsc = rdtsc();
    sampling->is_off = false;
    thread->switch_meter = switch_samples;
    thread->meter = sampling;
    pmu_sampler_start(&sampling->sampler);
    if (thread->tally && !sampling->trial_samples) {
        thread->tally->switch_meter = switch_samples;
        thread->tally->meter = sampling;
        switch_samples(sampling, false);
    }
}

static void stop(void *state)
{
    struct sampling *sampling = state;

    pmu_sampler_stop(&sampling->sampler);
    sampling->stop_tsc = rdtsc();
    sampling->context->thread.switch_meter = NULL;
}

bool sampling_run(void *state, struct call *call)
{
    struct sampling *sampling = state;
    const struct call_sampler sampler = {start, stop, sampling};
    struct noise *noise = &sampling->noise;

    *noise = (struct noise){0};
    noise_begin_run(noise, &sampling->context->pmu);
    connect(sampling);
    call->sampler = &sampler;
    bool finished = !arm(sampling) || thread_call(&sampling->context->thread, call);

    call->sampler = NULL;
    if (!finished)
        stop(sampling);
    disconnect(sampling);
    noise_end_run(noise, &sampling->context->pmu);
    /* Those that are no overflow are the profile's strays. */
    noise->interrupts = 0;
    noise->disturbed_runs = noise->latest.smi;
    return finished;
}
