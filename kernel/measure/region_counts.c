#include "kernel/measure/region_counts.h"

#include "arch/guard.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/measure/counted_call.h"
#include "kernel/probe/probes.h"

#define CALIBRATION_RUNS   8
#define CALIBRATED_REGIONS SPARE_DUMMY /* the spare ones before that */

/* In a body, each CPU has the whole run and then these. */
#define FIRST_REGION 1

/* What all of a measurement's runs showed of a region on one CPU. */
struct finding {
    uint64_t calls; /* in the latest */
    const char *refusal, *doubt;
};

struct probed_call {
    struct counted_call counted;
    struct body inner;
    struct context *lead;
    const struct workload *probed; /* also while the calibration runs */
    size_t pass;

    /* These are NULL while the calibration itself is being run. */
    const struct body *calibration;
    struct finding *findings;         /* by CPU and region */
    uint64_t (*overheads)[PMU_SLOTS]; /* by pass, CPU and region: of the latest run */
};

static void begin_pass(struct context *lead, const struct workload *workload, uint32_t slots)
{
    pmu_reader *reader = probes_begin_pass(&lead->pmu.caps, slots, !workload->simulates_tsc);

    FOR_EACH_CONTEXT (each, lead) {
        each->tally.read_counters = reader;
        each->tally.counter_count = pmu_slot_count(slots & PMU_COUNTER_SLOTS);
        each->tally.reads_clock = slots & PMU_CLOCK_SLOTS;
        each->thread.tally = &each->tally;
    }
}

void region_counts_follow(struct context *lead, const struct workload *workload)
{
    begin_pass(lead, workload, 0);
}

static void build(void *state, const struct pmu_pass *pass)
{
    struct probed_call *probed = state;

    probed->pass = pass - probed->lead->plan.passes;
    begin_pass(probed->lead, probed->probed, pass->slots);
    probed->inner.build(probed->inner.state, pass);
}

static enum status cool(void *state, const struct pmu_pass *pass)
{
    const struct probed_call *probed = state;

    return probed->inner.cool(probed->inner.state, pass);
}

/* The TSC stands in for MPERF, which ring 3 cannot read, and which counts at its rate. */
static uint64_t value_of(const struct context *context, const struct pmu_pass *pass,
                         const uint64_t *values, unsigned slot)
{
    if (slot >= PMU_MAX_COUNTERS)
        return values[context->tally.counter_count];
    return values[pmu_reader_index(pass->slots & PMU_COUNTER_SLOTS, slot)] &
           pmu_width_mask(&context->pmu.caps, slot);
}

static uint64_t least_of(const struct probed_call *probed, const struct context *context,
                         enum spare_region region, unsigned slot)
{
    size_t row =
        context->thread.index * (FIRST_REGION + CALIBRATED_REGIONS) + FIRST_REGION + region;
    const struct series *series = body_series(probed->calibration, probed->pass, row, slot);

    return series->raw[series_least_run(series)];
}

/* A function that never returns lacks the INT3 that each breakpoint's cost includes. One that a
 * forked child returns from has one more. */
static int64_t missing_returns(const struct probed_call *probed, const struct context *context,
                               size_t region, unsigned slot)
{
    if (region >= context->tally.function_count || slot >= PMU_MAX_COUNTERS)
        return 0;
    const struct pmu_event *event =
        &context->plan.events[context->plan.passes[probed->pass].event[slot]];

    return is_retire_event(event->generic) && event->rings & PMU_RING_USER
               ? context->tally.accounts[region].left_open
               : 0;
}

static uint64_t cost_in(const struct probed_call *probed, const struct context *context,
                        size_t region, unsigned slot)
{
    const struct tally *tally = &context->tally;
    uint64_t of_marker = least_of(probed, context, SPARE_EMPTY, slot);
    uint64_t of_trap = pmu_less_overhead(least_of(probed, context, SPARE_TRAPPED, slot),
                                         least_of(probed, context, SPARE_PLAIN, slot));
    uint64_t cost = ((uint128_t)tally->page->regions[region].markers * of_marker +
                     (uint128_t)tally->accounts[region].traps * of_trap) /
                    CALIBRATION_ROUNDS;

    return cost - missing_returns(probed, context, region, slot);
}

static void take_counts(const struct probed_call *probed, const struct context *context,
                        struct pmu_counts *whole)
{
    const struct pmu_pass *pass = &context->plan.passes[probed->pass];
    const struct tally *tally = &context->tally;
    size_t count = probed->counted.regions - FIRST_REGION, cpus = context->thread.team_size;
    size_t first = probed->calibration ? 0 : probed->probed->regions->count;

    for (size_t i = 0; i < count; i++) {
        struct pmu_counts *counts = &whole[FIRST_REGION + i];

        *counts = (struct pmu_counts){.impossible = whole->impossible, .wrapped = whole->wrapped};
        PMU_FOR_EACH_SLOT (slot, pass->slots) {
            uint64_t raw = value_of(context, pass, tally->page->regions[first + i].values, slot);
            uint64_t cost = probed->calibration ? cost_in(probed, context, i, slot) : 0;

            counts->value[slot] = pmu_less_overhead(raw, cost);
            if (probed->calibration)
                probed->overheads[(probed->pass * cpus + context->thread.index) * count + i][slot] =
                    cost + value_of(context, pass, tally->accounts[i].in_traps, slot);
        }
    }
}

static const char *refusal_of(const struct probed_call *probed, size_t region, int64_t left_open)
{
    const struct workload *workload = probed->probed;
    bool is_function = workload->regions->list[region].is_function;

    FOR_EACH_CONTEXT (each, probed->lead) {
        if (each->tally.page->regions[region].stray_ends)
            return "its markers are unbalanced: an END came with no BEGIN before it";
        if (each->tally.accounts[region].was_jumped_out)
            return "a call was left by a jump or a change of stack that could not be followed";
    }
    if (is_function)
        return left_open > 0 && !workload->user_mode ? "a call of it did not return" : NULL;
    /* Each opening takes the marker count off `markers`, and each closing adds it. So that is below
     * 0 if the depth wrapped, and the region opened twice. */
    FOR_EACH_CONTEXT (each, probed->lead)
        left_open += (int64_t)each->tally.page->regions[region].markers < 0;
    return left_open > 0 ? "its markers are unbalanced: a BEGIN had no END after it" : NULL;
}

static void take_findings(const struct probed_call *probed)
{
    const struct regions *regions = probed->probed->regions;

    for (size_t region = 0; region < regions->count; region++) {
        int64_t left_open = 0;

        FOR_EACH_CONTEXT (each, probed->lead)
            left_open += each->tally.accounts[region].left_open;
        const char *refusal = refusal_of(probed, region, left_open);

        FOR_EACH_CONTEXT (each, probed->lead) {
            struct finding *finding =
                &probed->findings[each->thread.index * regions->count + region];

            finding->calls = each->tally.page->regions[region].calls;
            if (refusal)
                finding->refusal = refusal;
            if (left_open < 0 && !regions->list[region].is_function)
                finding->doubt = "a child process ended a region that its parent began";
        }
    }
}

static enum status run(void *state, struct noise *noise, struct pmu_counts *counts)
{
    const struct probed_call *probed = state;
    enum status status = probed->inner.run(probed->inner.state, noise, counts);

    if (status != STATUS_OK)
        return status;
    if (probes_problem())
        return log_error(STATUS_BAD_REQUEST, "the regions of %s cannot be counted: %s",
                         probed->probed->name, probes_problem());
    FOR_EACH_CONTEXT (each, probed->lead)
        take_counts(probed, each, &counts[each->thread.index * probed->counted.regions]);
    if (probed->calibration)
        take_findings(probed);
    return STATUS_OK;
}

static struct body body_of(struct probed_call *probed, struct workload *workload, size_t regions)
{
    probed->counted = (struct counted_call){&probed->lead->window, workload->entry, workload,
                                            .regions = FIRST_REGION + regions};
    probed->inner = counted_call_body(&probed->counted);
    return (struct body){build, run, probed, probed->inner.regions, .cool = cool};
}

static void go_to_ring_3(void *code)
{
    enter_user_mode((uint64_t)code, 0, RFLAGS_FIXED);
}

static void call_in_ring_3(void *code)
{
    guard_call(go_to_ring_3, code, NULL);
}

static enum status write_calibration(struct workload *calibration, struct thread *thread)
{
    (void)calibration;
    (void)thread;
    probes_write_calibration();
    return STATUS_OK;
}

static enum status calibrate(struct context *lead, const struct workload *workload,
                             struct body *body)
{
    uint64_t code = probes_calibration_code();
    struct workload calibration = {.name = "the calibration of regions",
                                   .entry = workload->user_mode ? (uint64_t)call_in_ring_3 : code,
                                   .arguments = {code},
                                   .prepare = write_calibration};
    struct probed_call probed = {.lead = lead, .probed = workload};
    struct runner runner = {lead->plan.passes, lead->plan.pass_count, .repeats = CALIBRATION_RUNS};

    *body = body_of(&probed, &calibration, CALIBRATED_REGIONS);
    return runner_run(&runner, body, 1);
}

static void apply_finding(const struct body *body, size_t row, size_t passes,
                          const struct finding *finding)
{
    for (size_t pass = 0; pass < passes; pass++) {
        for (struct series *series = body_series(body, pass, row, 0), *end = series + PMU_SLOTS;
             series < end; series++) {
            series->refusal = finding->refusal ? finding->refusal : series->refusal;
            series->doubt = finding->doubt ? finding->doubt : series->doubt;
        }
    }
}

static bool summarise(const struct probed_call *probed, const struct body *body,
                      const struct context *context, struct measurement *whole)
{
    const struct regions *regions = probed->probed->regions;
    const struct plan *plan = &context->plan;
    size_t cpu = context->thread.index, cpus = context->thread.team_size;

    whole->region_count = regions->count;
    whole->regions = SCRATCH_ARRAY(struct measurement, regions->count);
    for (size_t i = 0; whole->regions && i < regions->count; i++) {
        const struct finding *finding = &probed->findings[cpu * regions->count + i];
        struct measurement *result = &whole->regions[i];
        size_t row = cpu * probed->counted.regions + FIRST_REGION + i;

        *result =
            (struct measurement){whole->cpu, .region = &regions->list[i], .calls = finding->calls};
        apply_finding(body, row, plan->pass_count, finding);
        if (!result_summarise(result, plan, body, NULL, row))
            return false;
        for (size_t event = 0; event < plan->count; event++) {
            const struct pmu_placement *place = &plan->placements[event];
            struct count *count = &result->counts[event];

            if (pmu_is_placed(place))
                count->of_probes =
                    probed->overheads[(place->pass * cpus + cpu) * regions->count + i][place->slot];
            if (count->is_in_ns)
                count->of_probes = tsc_to_ns(count->of_probes);
        }
    }
    return whole->regions;
}

static enum status count_regions(struct context *lead, struct workload *workload,
                                 struct runner *runner, struct measurement *results)
{
    size_t rows = workload->regions->count * lead->thread.team_size;
    struct body calibration;
    struct probed_call probed = {
        .lead = lead,
        .probed = workload,
        .calibration = &calibration,
        .findings = SCRATCH_ARRAY(struct finding, rows),
        .overheads =
            memory_scratch(rows * runner->pass_count * sizeof(*probed.overheads), sizeof(uint64_t)),
    };
    struct body body = body_of(&probed, workload, workload->regions->count);
    enum status status = probed.findings && probed.overheads
                             ? calibrate(lead, workload, &calibration)
                             : log_out_of_memory("the regions");

    if (status != STATUS_OK || (status = runner_run(runner, &body, 1)) != STATUS_OK)
        return status;
    const char *doubt = workload_doubt(workload, &lead->thread);

    doubt = doubt ? doubt : workload->region_doubt;
    for (size_t pass = 0; doubt && pass < runner->pass_count; pass++)
        body_doubt(&body, pass, doubt);
    FOR_EACH_CONTEXT (each, lead)
        if (!summarise(&probed, &body, each, &results[each->thread.index]))
            return log_out_of_memory("the regions' counts");
    return STATUS_OK;
}

enum status region_counts_measure(struct context *lead, struct workload *workload,
                                  uint64_t warm_ups, uint64_t repeats, struct measurement *results)
{
    struct runner runner = {lead->plan.passes, lead->plan.pass_count, .warm_ups = warm_ups,
                            .repeats = repeats};

    FOR_EACH_CONTEXT (each, lead)
        if (!tally_create(&each->tally, workload->regions, workload->user_mode))
            return log_out_of_memory("the regions");
    enum status status = count_regions(lead, workload, &runner, results);

    FOR_EACH_CONTEXT (each, lead)
        each->thread.tally = NULL;
    return status;
}
