#include "kernel/measure/measure.h"

#include "kernel/log/log.h"
#include "kernel/measure/audit.h"
#include "kernel/measure/counted_call.h"
#include "kernel/measure/region_counts.h"
#include "kernel/workload/builtin/builtin.h"

/* The first runs warm the window's code; after that, anything above the least is noise. */
#define OVERHEAD_RUNS 8

/* Beside every CPU's readings, one series at a time is sorted. */
bool measure_has_room(const struct plan *plan, uint64_t repeats, unsigned cpus)
{
    struct runner runner = {plan->passes, plan->pass_count, .side_slots = plan->side_slots};
    uint64_t kept = cpus * runner_bytes_per_repeat(&runner);

    return repeats * (kept + sizeof(uint64_t)) <= memory_scratch_available();
}

static enum status summarise(struct measurement *results, struct context *lead,
                             const struct counted_call *work, const struct body *workload_body,
                             const struct body *empty_body)
{
    FOR_EACH_CONTEXT (context, lead) {
        unsigned index = context->thread.index;
        struct measurement *result = &results[index];

        result->cpu = context->thread.cpu;
        result->noise = index ? work->teammates_noise[index] : work->runner->noise;
        result->noise.runs = work->runner->noise.runs;
        result->noise.disturbed_runs = work->runner->noise.disturbed_runs;
        result->noise.repeated_runs = work->runner->noise.repeated_runs;
        result->noise.is_the_teams = lead->teammate;
        result->next = context->teammate ? result + 1 : NULL;
        if (!result_summarise(result, &context->plan, workload_body, empty_body, index))
            return log_out_of_memory("the counts");
    }
    return STATUS_OK;
}

static enum status measure_runs(struct context *lead, struct workload *workload, uint64_t warm_ups,
                                uint64_t repeats, struct rehearsal *rehearsal,
                                struct measurement *results)
{
    const struct plan *plan = &lead->plan;
    struct runner overhead = {.passes = plan->passes,
                              .pass_count = plan->pass_count,
                              .repeats = OVERHEAD_RUNS,
                              .side_slots = plan->side_slots};
    struct runner runner = {plan->passes, plan->pass_count, .warm_ups = warm_ups,
                            .repeats = repeats, .side_slots = plan->side_slots};
    struct counted_call nothing = {&lead->window, (uint64_t)empty, .regions = 1};
    struct counted_call work = {
        &lead->window,     workload->entry,
        workload,          .regions = 1,
        .runner = &runner, .teammates_noise = SCRATCH_ARRAY(struct noise, lead->thread.team_size)};
    struct body empty_body = counted_call_body(&nothing);
    struct body workload_body = rehearsal ? rehearsal_body(rehearsal) : counted_call_body(&work);
    struct audit audit = {&lead->window, &workload_body, &workload->privileged_code,
                          .code_count = 1};

    if (!work.teammates_noise)
        return log_out_of_memory("the readings");
    FOR_EACH_CONTEXT (context, lead)
        context->window.passes = context->plan.passes;

    /* Every overhead comes first, so that nothing but the workload runs after the warm-up. */
    enum status status = runner_run(&overhead, &empty_body, 1);

    if (status == STATUS_OK)
        status = runner_run(&runner, &workload_body, 1);
    if (status != STATUS_OK || (status = audit_run(&audit, &runner)) != STATUS_OK)
        return status;
    const char *doubt = workload_doubt(workload, &lead->thread);

    for (size_t pass = 0; doubt && pass < plan->pass_count; pass++)
        body_doubt(&workload_body, pass, doubt);
    status = summarise(results, lead, &work, &workload_body, &empty_body);
    return status == STATUS_OK && workload_has_regions(workload)
               ? region_counts_measure(lead, workload, warm_ups, repeats, results)
               : status;
}

enum status measure(struct context *lead, struct workload *workload, uint64_t warm_ups,
                    uint64_t repeats, struct measurement *results)
{
    return measure_runs(lead, workload, warm_ups, repeats, NULL, results);
}

enum status measure_rehearsed(struct context *lead, struct workload *workload,
                              struct rehearsal *rehearsal, struct measurement *results)
{
    return measure_runs(lead, workload, 0, 1, rehearsal, results);
}
