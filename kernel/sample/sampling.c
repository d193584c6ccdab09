#include "kernel/sample/sampling.h"

#include "arch/apic.h"
#include "kernel/request/limits.h"
#include "lib/libc.h"

/* It is a storm if the trial gets through fewer than two of its steps for each interrupt. */
#define TRIAL_STEPS   256
#define TRIAL_SAMPLES (TRIAL_STEPS / 2)
#define TRIAL_ROUNDS  24

/* The trial has no frames to walk, and the deepest chain makes the handler this much longer. */
#define CHAIN_COST_FACTOR 32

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

/* Only the workload's stack is read, and only upwards, so no RSP or RBP can fault or loop. */
static inline uint32_t walk_stack(const struct sampling *sampling, uint64_t rsp, uint64_t frame,
                                  uint64_t *callers)
{
    uint64_t lowest = sampling->stack.start, highest = sampling->stack.end - 16;
    uint32_t count = 1;

    callers[0] = rsp >= lowest && rsp <= highest + 8 ? *(const uint64_t *)rsp : 0;
    while (count < MAX_CHAIN_DEPTH && frame >= lowest && frame <= highest && frame % 8 == 0) {
        const uint64_t *saved = (const uint64_t *)frame;

        callers[count++] = saved[1];
        lowest = frame + 16;
        frame = saved[0];
    }
    return count;
}

static __attribute__((cold, noinline)) bool lose_sample(struct sampling *sampling, uint32_t slots)
{
    PMU_FOR_EACH_SLOT (slot, slots) {
        sampling->lost[slot]++;
        if (sampling->trial)
            pmu_sampler_set_period(&sampling->sampler, slot, UINT64_MAX);
    }
    return false;
}

/* Whatever stores no sample is passed on, since the time limit's NMI may have merged with it. */
static inline __attribute__((always_inline)) bool
store_sample(struct sampling *sampling, uint32_t slots, const struct interrupt_frame *frame,
             uint64_t rbp, bool chains, bool by_vector)
{
    struct sample *sample = sampling->next;

    if (sample > sampling->last)
        return lose_sample(sampling, slots);
    uint32_t depth = 1 + (chains ? walk_stack(sampling, frame->rsp, rbp, &sample->address[1]) : 0);

    sample->slots = slots;
    sample->depth = depth;
    sample->address[0] = frame->rip;
    sampling->next = (struct sample *)&sample->address[depth];
    if (by_vector)
        apic_write(APIC_EOI, 0);
    return true;
}

/* Several counters, a long skid, or an interrupt that is not an overflow at all. */
static __attribute__((noinline)) bool
sample_in_general(struct sampling *sampling, const struct interrupt_frame *frame, uint64_t rbp)
{
    uint32_t slots = pmu_overflow_inline(&sampling->sampler, &raw_access, sampling);

    return slots != PMU_PMI_NOT_OURS && slots != PMU_PMI_LATE &&
           store_sample(sampling, slots, frame, rbp, sampling->options.chains,
                        sampling->options.by_vector);
}

/* The usual case makes no call but in its tail, so it saves no register beyond the entry's. */
#define PMI_HANDLER(name, chains, by_vector)                                                       \
    static bool name(void *state, const struct interrupt_frame *frame, uint64_t rbp)               \
    {                                                                                              \
        struct sampling *sampling = state;                                                         \
        if (!pmu_overflow_fast_path(&sampling->sampler, &raw_access, sampling))                    \
            return sample_in_general(sampling, frame, rbp);                                        \
        return store_sample(sampling, sampling->sampler.armed, frame, rbp, chains, by_vector);     \
    }

PMI_HANDLER(flat_sample_by_nmi, false, false)
PMI_HANDLER(flat_sample_by_vector, false, true)
PMI_HANDLER(chain_sample_by_nmi, true, false)
PMI_HANDLER(chain_sample_by_vector, true, true)

static enum vector vector_of(const struct sampling *sampling)
{
    return sampling->options.by_vector ? VECTOR_PMI : VECTOR_NMI;
}

static void connect(struct sampling *sampling)
{
    static fast_handler *const handlers[2][2] = {
        {flat_sample_by_nmi, flat_sample_by_vector},
        {chain_sample_by_nmi, chain_sample_by_vector},
    };
    size_t largest = SAMPLE_SIZE(sampling->options.chains ? 1 + MAX_CHAIN_DEPTH : 1);

    memset(sampling->lost, 0, sizeof(sampling->lost));
    sampling->next = sampling->options.buffer;
    sampling->last = (struct sample *)((char *)sampling->options.buffer +
                                       sampling->options.buffer_size - largest);
    sampling->lvt = sampling->options.by_vector ? VECTOR_PMI : APIC_DELIVER_NMI;
    apic_write(APIC_LVT_PERFORMANCE, sampling->lvt | APIC_MASKED);
    traps_set_fast_handler(vector_of(sampling),
                           handlers[sampling->options.chains][sampling->options.by_vector],
                           sampling);
    if (sampling->options.by_vector)
        interrupts_enable();
}

static void disconnect(const struct sampling *sampling)
{
    apic_write(APIC_LVT_PERFORMANCE, sampling->lvt | APIC_MASKED);
    interrupts_disable();
    traps_set_fast_handler(vector_of(sampling), NULL, NULL);
}

static bool arm(struct sampling *sampling)
{
    sampling->result = pmu_sampler_arm(&sampling->sampler, &sampling->context->pmu, sampling->pass,
                                       sampling->context->plan.events, sampling->periods);
    return sampling->result == PMU_OK;
}

bool sampling_run(void *state, struct call *call)
{
    struct sampling *sampling = state;
    bool finished = true;

    sampling->noise = (struct noise){0};
    noise_begin_run(&sampling->noise, &sampling->context->pmu);
    connect(sampling);
    if (arm(sampling)) {
        pmu_sampler_start(&sampling->sampler);
        finished = thread_call(&sampling->context->thread, call);
        pmu_sampler_stop(&sampling->sampler);
    }
    /* The time limit may have cut a handler short of its EOI, which would block all interrupts. */
    if (!finished && sampling->options.by_vector)
        apic_end_of_interrupt();
    disconnect(sampling);
    noise_end_run(&sampling->noise, &sampling->context->pmu);
    return finished;
}

/* Has the kinds of instruction that the handler has, so that its events begin to count. */
static __attribute__((noinline)) void trial_step(volatile uint64_t *counter)
{
    ++*counter;
}

/* The first period is the shortest there is, to set off a storm that is waiting to happen. */
static bool arm_for_trial(struct sampling *sampling, uint32_t counters)
{
    uint64_t wanted[PMU_MAX_COUNTERS];

    PMU_FOR_EACH_SLOT (slot, counters) {
        wanted[slot] = sampling->periods[sampling->pass->event[slot]];
        sampling->periods[sampling->pass->event[slot]] = 1;
    }
    bool armed = arm(sampling);

    PMU_FOR_EACH_SLOT (slot, counters) {
        sampling->periods[sampling->pass->event[slot]] = wanted[slot];
        if (armed)
            pmu_sampler_set_period(&sampling->sampler, slot, wanted[slot]);
    }
    return armed;
}

/* Returns the counters that stormed. */
static uint32_t run_trial(struct sampling *sampling)
{
    uint32_t counters = sampling->pass->slots & PMU_COUNTER_SLOTS, stormed = 0;
    size_t sample_size = SAMPLE_SIZE(sampling->options.chains ? 2 : 1);
    uint64_t steps = 0;

    connect(sampling);
    sampling->last =
        (struct sample *)((char *)sampling->options.buffer + TRIAL_SAMPLES * sample_size);
    if (arm_for_trial(sampling, counters)) {
        pmu_sampler_start(&sampling->sampler);
        while (steps < TRIAL_STEPS)
            trial_step(&steps);
        pmu_sampler_stop(&sampling->sampler);
    }
    disconnect(sampling);
    PMU_FOR_EACH_SLOT (slot, counters)
        if (sampling->lost[slot] &&
            sampling->sampler.counter[slot].overflows >= TRIAL_SAMPLES / pmu_slot_count(counters))
            stormed |= PMU_SLOT_BIT(slot);
    return stormed;
}

void sampling_throttle(struct sampling *sampling)
{
    uint32_t stormed, throttled = 0;

    sampling->trial = true;
    for (unsigned round = 0; round < TRIAL_ROUNDS && (stormed = run_trial(sampling)); round++) {
        throttled |= stormed;
        PMU_FOR_EACH_SLOT (slot, stormed)
            sampling->periods[sampling->pass->event[slot]] *= 2;
    }
    if (sampling->options.chains)
        PMU_FOR_EACH_SLOT (slot, throttled)
            sampling->periods[sampling->pass->event[slot]] *= CHAIN_COST_FACTOR;
    sampling->trial = false;
}
