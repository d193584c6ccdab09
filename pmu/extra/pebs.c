/* The PEBS buffer and its records (SDM volume 3, "Debug Store (DS) Mechanism" and "Adaptive PEBS").
 */
#include "../internal/period.h"
#include "internal/precise.h"

#define MSR_PEBS_ENABLE   0x3f1u
#define MSR_PEBS_DATA_CFG 0x3f2u
#define MSR_DS_AREA       0x600u

#define SELECT_ADAPTIVE      (UINT64_C(1) << 34)
#define DATA_CFG_MEMORY      (UINT64_C(1) << 0)
#define ENABLE_PRECISE_STORE (UINT64_C(1) << 63)
#define STATUS_BUFFER        (UINT64_C(1) << 62)

enum {
    FIRST_ADAPTIVE_FORMAT = 4,
    OLD_GENERAL_RESETS = 8, /* until format 4; the fixed counters' follow */
    GENERAL_RESETS = 32,
    FIXED_RESETS = 16,
    STORE_SIZE = 512,
    SPARE_RECORDS = 2,     /* for those that come while the interrupt is on its way */
    LONGEST_SHADOW = 1000, /* events between an overflow and its record, with much to spare */
    CORE2_MOST_BYTES = 4096,
    MEMORY_GROUP_WORDS = 4,
    LOAD_LATENCY_ENABLE_SHIFT = 32,
    LOAD_LATENCY_HELPER = 0x8203, /* perf's mem-loads-aux */
    HELPER_COUNTERS = 0xf,
};

struct pmu_debug_store {
    uint64_t branch_trace[4];
    uint64_t base;
    volatile uint64_t index;
    uint64_t maximum, threshold;
    uint64_t resets[GENERAL_RESETS + FIXED_RESETS];
};

/* By format: a record's size, and where its fields are, in words. 0 is none. */
static const struct layout {
    uint8_t words, ip, tsc, data; /* the last is the address, the source and the latency */
} layouts[] = {
    {18, 1, 0, 0}, {22, 1, 0, 19}, {24, 22, 0, 19}, {25, 22, 24, 19}, {4, 1, 3, 4},
};

static const struct layout *layout_of(const struct pmu_precise *precise)
{
    return &layouts[precise->format < FIRST_ADAPTIVE_FORMAT ? precise->format
                                                            : FIRST_ADAPTIVE_FORMAT];
}

static struct pmu_sampled_counter *counter_of(const struct pmu_pebs *pebs)
{
    return &pebs->sampler->counter[pebs->slot];
}

/* An overflow only arms PEBS, and the event after it is recorded. */
static uint64_t distance_of(const struct pmu_pebs *pebs)
{
    return pebs->period - 1;
}

static uint64_t *reset_of(const struct pmu_pebs *pebs)
{
    unsigned first_fixed =
        pebs->precise->format > FIRST_ADAPTIVE_FORMAT ? GENERAL_RESETS : OLD_GENERAL_RESETS;

    return &pebs->store
                ->resets[pebs->slot < PMU_SLOT_FIXED ? pebs->slot
                                                     : first_fixed + pebs->slot - PMU_SLOT_FIXED];
}

void pmu_pebs_set_period(struct pmu_pebs *pebs, uint64_t period)
{
    pebs->period = pmu_pebs_clamp_period(pebs->precise, &pebs->event, period);
    *reset_of(pebs) = -distance_of(pebs) & counter_of(pebs)->mask;
}

static void lay_out(struct pmu_pebs *pebs, const struct pmu_pebs_options *options)
{
    struct pmu_debug_store *store = pebs->store = options->memory;
    size_t size = options->size - STORE_SIZE;

    /* A larger buffer hangs Core 2 when the counters start (intel_ds_init() in Linux). */
    if (pebs->precise->format == 0 && size > CORE2_MOST_BYTES)
        size = CORE2_MOST_BYTES;
    pebs->record_size = layout_of(pebs->precise)->words * sizeof(uint64_t);
    if (pebs->with_data && pebs->precise->is_adaptive)
        pebs->record_size += MEMORY_GROUP_WORDS * sizeof(uint64_t);
    pmu_zero(store, sizeof *store);
    store->base = store->index = (uintptr_t)store + STORE_SIZE;
    store->maximum = store->base + size / pebs->record_size * pebs->record_size;
    store->threshold = options->interrupts_for_each
                           ? store->base + pebs->record_size
                           : store->maximum - SPARE_RECORDS * pebs->record_size;
}

static bool is_load_latency(const struct pmu_pebs *pebs)
{
    return pebs->event.extra_msr == PMU_MSR_PEBS_LD_LAT;
}

/* Golden Cove gives a load's source only while another counter has this event. */
static void add_helper(const struct pmu_pebs *pebs, struct pmu_pass *pass)
{
    const struct pmu_caps *caps = &pebs->precise->pmu->caps;
    uint32_t free = caps->usable & ~pass->slots & HELPER_COUNTERS;

    if (caps->core != PMU_CORE_GOLDEN_COVE || !is_load_latency(pebs) || !free)
        return;
    unsigned slot = pmu_first_slot(free);

    pass->slots |= PMU_SLOT_BIT(slot);
    pass->event[slot] = 0;
    pmu_enable_event(pass, slot, LOAD_LATENCY_HELPER, pebs->event.rings);
}

static uint64_t enable_bits(const struct pmu_pebs *pebs)
{
    uint64_t bit = pmu_global_bits(PMU_SLOT_BIT(pebs->slot));

    if (is_load_latency(pebs) && pebs->precise->format < FIRST_ADAPTIVE_FORMAT)
        return bit | bit << LOAD_LATENCY_ENABLE_SHIFT;
    return pmu_pebs_is_precise_store(&pebs->precise->pmu->caps, &pebs->event)
               ? bit | ENABLE_PRECISE_STORE
               : bit;
}

/* Some cores hang if IA32_PEBS_ENABLE changes while its counter runs, so all is stopped here. */
static bool turn_on(struct pmu_pebs *pebs)
{
    struct pmu *pmu = pebs->precise->pmu;

    return pmu_rdmsr(pmu, MSR_DS_AREA, &pebs->old_store) &&
           pmu_wrmsr(pmu, MSR_DS_AREA, (uintptr_t)pebs->store) &&
           (!pebs->precise->is_adaptive ||
            pmu_wrmsr(pmu, MSR_PEBS_DATA_CFG, pebs->with_data ? DATA_CFG_MEMORY : 0)) &&
           pmu_load_distance(pmu, counter_of(pebs), distance_of(pebs)) &&
           pmu_wrmsr(pmu, MSR_PEBS_ENABLE, enable_bits(pebs));
}

enum pmu_result pmu_pebs_arm(struct pmu_pebs *pebs, struct pmu_sampler *sampler,
                             const struct pmu_precise *precise, const struct pmu_pass *pass,
                             const struct pmu_event *event, const struct pmu_pebs_options *options)
{
    const uint64_t only_counts = 0;
    struct pmu_pass own;

    pmu_zero(pebs, sizeof *pebs);
    if (precise->facility != PMU_PEBS)
        return PMU_ERROR_UNSUPPORTED;
    if (pmu_slot_count(pass->slots) != 1 || !(pass->slots & event->slots & PMU_COUNTER_SLOTS) ||
        options->size < PMU_PEBS_LEAST_MEMORY)
        return PMU_ERROR_ARGUMENT;
    pebs->precise = precise;
    pebs->sampler = sampler;
    pebs->slot = pmu_first_slot(pass->slots);
    pebs->with_data = options->with_data && pmu_pebs_data(precise, event) != PMU_NO_DATA;
    pmu_copy(&pebs->event, event, sizeof *event);
    pmu_copy(&own, pass, sizeof own);
    own.event[pebs->slot] = 0;
    if (pebs->with_data && precise->is_adaptive)
        own.select[pebs->slot] |= SELECT_ADAPTIVE;
    add_helper(pebs, &own);

    enum pmu_result result = pmu_sampler_arm(sampler, precise->pmu, &own, event, &only_counts);

    if (result != PMU_OK)
        return result;
    lay_out(pebs, options);
    pmu_pebs_set_period(pebs, options->period);
    pebs->total = distance_of(pebs);
    pebs->is_armed = true;
    if (turn_on(pebs))
        return PMU_OK;

    uint32_t rejected = precise->pmu->rejected_msr;

    pmu_pebs_stop(pebs);
    precise->pmu->rejected_msr = rejected;
    return PMU_ERROR_REJECTED;
}

size_t pmu_pebs_waiting(const struct pmu_pebs *pebs)
{
    const struct pmu_debug_store *store = pebs->store;

    if (!store || store->index < store->base || store->index > store->maximum)
        return 0;
    return (size_t)(store->index - store->base) / pebs->record_size;
}

static void clear_status(struct pmu_pebs *pebs, uint64_t *status)
{
    struct pmu *pmu = pebs->precise->pmu;

    pmu_rdmsr(pmu, PMU_MSR_PERF_GLOBAL_STATUS, status);
    *status &= STATUS_BUFFER | pebs->sampler->status_bits;
    if (*status)
        pmu_wrmsr(pmu, PMU_MSR_PERF_GLOBAL_OVF_CTRL, *status);
}

bool pmu_pebs_acknowledge(struct pmu_pebs *pebs)
{
    uint64_t status;

    if (!pebs->is_armed)
        return false;
    clear_status(pebs, &status);
    return status & STATUS_BUFFER;
}

static void decode(const struct pmu_pebs *pebs, const uint64_t *record,
                   struct pmu_precise_sample *sample)
{
    const struct layout *layout = layout_of(pebs->precise);
    const uint64_t *data = record + layout->data;

    sample->ip = record[layout->ip];
    sample->tsc = layout->tsc ? record[layout->tsc] : 0;
    if (pebs->with_data) {
        sample->data_address = data[0];
        pmu_pebs_decode_data(&pebs->precise->pmu->caps, &pebs->event, data[1], data[2], sample);
    }
}

void pmu_pebs_drain(struct pmu_pebs *pebs,
                    void (*each)(void *context, const struct pmu_precise_sample *sample),
                    void *context)
{
    size_t count = pmu_pebs_waiting(pebs);
    struct pmu_precise_sample sample = {0};

    if (!count)
        return;
    const char *records = (const char *)pebs->store + STORE_SIZE;
    bool was_full = pebs->store->index == pebs->store->maximum;

    pebs->records += count;
    pebs->total += count * pebs->period;
    for (size_t i = 0; i < count; i++) {
        decode(pebs, (const uint64_t *)(records + i * pebs->record_size), &sample);
        each(context, &sample);
    }
    pebs->store->index = pebs->store->base;
    /* An overflow that finds no room is not reloaded, and would be the last. */
    if (was_full && pebs->is_armed)
        pmu_load_distance(pebs->precise->pmu, counter_of(pebs), distance_of(pebs));
}

void pmu_pebs_stop(struct pmu_pebs *pebs)
{
    uint64_t status;

    if (!pebs->is_armed)
        return;
    struct pmu *pmu = pebs->precise->pmu;

    pmu_sampler_stop(pebs->sampler);
    pmu_wrmsr(pmu, MSR_PEBS_ENABLE, 0);
    pmu_wrmsr(pmu, MSR_DS_AREA, pebs->old_store);
    if (pebs->precise->is_adaptive)
        pmu_wrmsr(pmu, MSR_PEBS_DATA_CFG, 0);
    clear_status(pebs, &status);
    pebs->is_armed = false;

    int64_t since_overflow = pmu_signed_reading(counter_of(pebs), counter_of(pebs)->total);

    pebs->total += since_overflow;
    pebs->has_stalled = since_overflow > (int64_t)pebs->period + LONGEST_SHADOW;
}
