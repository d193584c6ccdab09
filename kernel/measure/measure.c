#include "kernel/measure/measure.h"

#include "kernel/log/log.h"
#include "kernel/measure/audit.h"
#include "kernel/workload/builtin/builtin.h"

/* The first runs warm the window's code; after that, anything above the least is noise. */
#define OVERHEAD_RUNS 8

/* The state of a body that is one call. */
struct counted_call {
    struct window *window;
    uint64_t entry;
    struct workload *workload;

    /* Where the run that is under way leaves its readings. */
    struct noise *noise;
    struct pmu_counts *counts;
};

static void build(void *state, const struct pmu_pass *pass)
{
    const struct counted_call *counted = state;

    window_around_call(counted->window, pass, counted->entry);
}

static enum status run_empty(void *state, struct noise *noise, struct pmu_counts *counts)
{
    return window_run_own_code(((const struct counted_call *)state)->window, noise, counts);
}

static enum status cool(void *state, const struct pmu_pass *pass)
{
    return window_cool(((const struct counted_call *)state)->window, pass);
}

static bool count_call(void *state, struct call *call)
{
    const struct counted_call *counted = state;

    return window_run(counted->window, call, counted->noise, counted->counts);
}

static enum status run_workload(void *state, struct noise *noise, struct pmu_counts *counts)
{
    struct counted_call *counted = state;

    counted->noise = noise;
    counted->counts = counts;
    enum status status =
        workload_run_once(counted->workload, counted->window->thread, count_call, counted);

    return status == STATUS_OK ? window_status(counted->window) : status;
}

/* Beside every CPU's readings, one series at a time is sorted. */
bool measure_has_room(const struct plan *plan, uint64_t repeats, unsigned cpus)
{
    uint64_t kept = cpus * runner_bytes_per_repeat(plan->passes, plan->pass_count);

    return repeats * (kept + sizeof(uint64_t)) <= memory_scratch_available();
}

enum status measure(struct window *window, const struct plan *plan, struct workload *workload,
                    uint64_t warm_ups, uint64_t repeats, struct measurement *result)
{
    struct counted_call nothing = {.window = window, .entry = (uint64_t)empty};
    struct counted_call work = {.window = window, .entry = workload->entry, .workload = workload};
    struct body empty_body = {.build = build, .run = run_empty, .state = &nothing, .regions = 1};
    struct body workload_body = {
        .build = build, .run = run_workload, .state = &work, .regions = 1, .cool = cool};
    struct runner overhead = {
        .passes = plan->passes, .pass_count = plan->pass_count, .repeats = OVERHEAD_RUNS};
    struct runner runner = {plan->passes, plan->pass_count, .warm_ups = warm_ups,
                            .repeats = repeats};
    struct audit audit = {window, &workload_body, &workload->privileged_code, .code_count = 1};

    /* Every overhead comes first, so that nothing but the workload runs after the warm-up. */
    enum status status = runner_run(&overhead, &empty_body, 1);

    if (status == STATUS_OK)
        status = runner_run(&runner, &workload_body, 1);
    if (status != STATUS_OK || (status = audit_run(&audit, &runner)) != STATUS_OK)
        return status;
    for (size_t pass = 0; workload->doubt && pass < plan->pass_count; pass++)
        body_doubt(&workload_body, pass, workload->doubt);
    result->cpu = cpu_current()->index;
    result->noise = runner.noise;
    if (!result_summarise(result, plan, &workload_body, &empty_body))
        return log_out_of_memory("the counts");
    return STATUS_OK;
}
