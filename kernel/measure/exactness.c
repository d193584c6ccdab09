#include "kernel/measure/exactness.h"

#include "kernel/machine/identity.h"
#include "kernel/measure/measure.h"

#define ITERATIONS 2000
#define REPEATS    5

void known_work(uint64_t iterations);

enum known_event {
    INSTRUCTIONS,
    BRANCHES,
    USER_INSTRUCTIONS,
};

/* What no short loop shows. The emulator has no errata, and nothing runs underneath it. */
static const char *known_doubt(const struct pmu_caps *caps)
{
    bool is_guest = caps->hypervisor || (*cpu_hypervisor() && !machine_is_emulated());

    /* See adjust_events_range() and pmu_init() in kvm-unit-tests. */
    if (is_guest && caps->features & PMU_HAS_AMD_REGISTERS)
        return "AMD counts each entry into a guest, so the host's interrupts add to the count";
    if (is_guest && caps->core >= PMU_CORE_BONNELL && caps->core <= PMU_CORE_CRESTMONT)
        return "this Atom counts entries into a guest and exits from it";
    if (caps->quirks & PMU_QUIRK_OVERCOUNTS && !machine_is_emulated())
        return "this core is known to count a few too many";
    return NULL;
}

/* An event that this CPU lacks is never wrong. An SMI only adds, so the least run is judged. */
static bool is_wrong(const struct count *count, uint64_t expected)
{
    return count->series && (!count_has_value(count) || count->value.min != expected);
}

static enum status count_known_work(struct context *context, struct measurement *result)
{
    static const char *const events = "instructions,branches,instructions:u";
    const struct pmu_caps *caps = &context->pmu.caps;
    struct workload workload = {
        .name = "the known loop", .entry = (uint64_t)known_work, .arguments = {ITERATIONS}};
    struct plan asked = context->plan;
    enum status status = plan_parse(&context->plan, caps, &events, 1, PMU_RING_ALL);

    if (status == STATUS_OK && (status = plan_passes(&context->plan, caps)) == STATUS_OK)
        status = measure(context, &workload, 1, REPEATS, result);
    context->plan = asked;
    return status;
}

enum status exactness_find(struct context *context)
{
    struct exactness *exactness = &context->exactness;
    const struct pmu_caps *caps = &context->pmu.caps;
    struct measurement known = {0};

    *exactness = (struct exactness){
        .doubt = known_doubt(caps),
        .hides_smis = !(caps->features & PMU_HAS_SMI_COUNT) && !machine_is_emulated(),
    };
    if (exactness->doubt || !caps->counters)
        return STATUS_OK;
    struct memory_mark mark = memory_mark();
    enum status status = count_known_work(context, &known);

    if (status == STATUS_OK && (is_wrong(&known.counts[INSTRUCTIONS], 2 + 3 * ITERATIONS) ||
                                is_wrong(&known.counts[BRANCHES], ITERATIONS)))
        exactness->doubt = "this machine miscounts a known loop";
    if (status == STATUS_OK && is_wrong(&known.counts[USER_INSTRUCTIONS], 0))
        exactness->ring_doubt = "this machine does not keep the rings apart";
    if (status == STATUS_OK &&
        known.counts[INSTRUCTIONS].value.max != known.counts[INSTRUCTIONS].value.min)
        exactness->hides_smis = true;
    memory_release(mark);
    return status;
}

const char *exactness_doubt(const struct exactness *exactness, unsigned rings,
                            const struct series *series)
{
    if (exactness->doubt)
        return exactness->doubt;
    if (exactness->ring_doubt && rings != PMU_RING_ALL)
        return exactness->ring_doubt;
    if (exactness->hides_smis && series->runs + series->has_warm_up < 2)
        return "there was only one run, and SMIs cannot be seen here";
    return series_doubt(series);
}

void exactness_mark(const struct exactness *exactness, struct measurement *measurement)
{
    for (struct count *count = measurement->counts;
         count < measurement->counts + measurement->count; count++) {
        if (is_retire_event(count->generic) && count_has_value(count)) {
            count->doubt = exactness_doubt(exactness, count->rings, count->series);
            count->exact = !count->doubt;
        }
    }
    for (size_t i = 0; i < measurement->region_count; i++)
        exactness_mark(exactness, &measurement->regions[i]);
}
