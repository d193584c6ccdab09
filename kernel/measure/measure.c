#include "kernel/measure/measure.h"

#include "kernel/log/log.h"
#include "kernel/log/progress.h"
#include "kernel/machine/fault.h"
#include "kernel/measure/counters.h"
#include "kernel/workload/builtin/builtin.h"

/* The first runs warm the window's code; after that, anything above the least is noise. */
#define OVERHEAD_RUNS 8

struct pass_state {
    uint64_t overhead[PMU_SLOTS];
    struct statistics raw[PMU_SLOTS], value[PMU_SLOTS];
    uint32_t impossible, wrapped;
};

struct meter {
    const struct measure_request *request;
    struct noise *noise;
    struct progress progress;
};

static enum status window_status(const struct window *window)
{
    return window->result == PMU_OK ? STATUS_OK : counters_refused(window->pmu, window->result);
}

static enum status find_overhead(const struct measure_request *request, size_t pass,
                                 struct pass_state *state)
{
    struct window *window = request->window;

    window_around_call(window, request->pmu, &request->plan->passes[pass], (uint64_t)empty);
    for (unsigned run = 0; run < OVERHEAD_RUNS; run++) {
        struct foreign_call call = {0};
        enum status status =
            window_run(window, &call) ? window_status(window) : log_fault(&call.fault, NULL);

        if (status != STATUS_OK)
            return status;
        for (unsigned slot = 0; slot < PMU_SLOTS; slot++)
            if (run == 0 || window->counts.value[slot] < state->overhead[slot])
                state->overhead[slot] = window->counts.value[slot];
    }
    return STATUS_OK;
}

static bool count_run(void *context, struct foreign_call *call)
{
    struct meter *meter = context;

    noise_begin_run(meter->noise, meter->request->pmu);
    bool finished = window_run(meter->request->window, call);

    noise_end_run(meter->noise, meter->request->pmu);
    return finished;
}

static uint64_t less_overhead(const struct pass_state *state, const struct pmu_counts *counts,
                              unsigned slot)
{
    return counts->value[slot] - min_u64(counts->value[slot], state->overhead[slot]);
}

static void keep_run(struct pass_state *state, const struct window *window)
{
    PMU_FOR_EACH_SLOT (slot, window->pass->slots) {
        statistics_add(&state->raw[slot], window->counts.value[slot]);
        statistics_add(&state->value[slot], less_overhead(state, &window->counts, slot));
    }
    state->impossible |= window->counts.impossible;
    state->wrapped |= window->counts.wrapped;
}

/* Warm-up runs go through the window too, so that they warm its code. They have no `state`. */
static enum status run_window(struct meter *meter, uint64_t runs, struct pass_state *state,
                              struct statistics *elapsed)
{
    const struct measure_request *request = meter->request;
    struct window *window = request->window;

    for (uint64_t run = 0; run < runs; run++) {
        enum status status = workload_run_once(request->workload, count_run, meter);

        if (status != STATUS_OK || (status = window_status(window)) != STATUS_OK)
            return status;
        if (state) {
            keep_run(state, window);
            statistics_add(elapsed, less_overhead(state, &window->counts, PMU_SLOT_TSC));
        }
        progress_step(&meter->progress);
    }
    return STATUS_OK;
}

/* The window is written before the warm-up, as a store would evict it from the code caches. */
static enum status run_pass(struct meter *meter, size_t pass, struct pass_state *state,
                            struct measurement *result)
{
    const struct measure_request *request = meter->request;

    window_around_call(request->window, request->pmu, &request->plan->passes[pass],
                       request->workload->entry);

    enum status status = run_window(meter, pass == 0 ? request->warmup : 0, NULL, NULL);

    meter->noise = &result->noise;
    if (status != STATUS_OK)
        return status;
    return run_window(meter, request->repeats, state, &result->elapsed);
}

static struct count collect(const struct plan *plan, size_t index, const struct pass_state *states)
{
    const struct pmu_placement *place = &plan->placements[index];
    struct count count = {
        .name = plan->names[index],
        .generic = plan->events[index].generic,
        .rings = plan->events[index].rings,
        .status = place->status,
        .note = place->note,
    };

    if (!pmu_is_placed(place))
        return count;
    const struct pass_state *state = &states[place->pass];

    count.pass = place->pass;
    count.overhead = state->overhead[place->slot];
    count.raw = state->raw[place->slot];
    count.value = state->value[place->slot];
    if (state->impossible & PMU_SLOT_BIT(place->slot)) {
        count.status = PMU_NOT_COUNTED;
        count.note = "the counter moved further than any CPU could in that time";
    } else if (state->wrapped & PMU_SLOT_BIT(place->slot)) {
        count.status = PMU_NOT_COUNTED;
        count.note = "the count outgrew the counter's width: measure a shorter run";
    }
    return count;
}

enum status measure(const struct measure_request *request, struct measurement *result)
{
    const struct plan *plan = request->plan;
    struct noise ignored = {0};
    struct meter meter = {request, &ignored,
                          progress_begin(request->warmup + plan->pass_count * request->repeats)};
    enum status status = STATUS_OK;

    result->cpu = cpu_current()->index;
    result->count = plan->count;
    result->passes = plan->pass_count;
    result->counts = SCRATCH_ARRAY(struct count, plan->count);

    struct pass_state *states = SCRATCH_ARRAY(struct pass_state, plan->pass_count);

    if (!result->counts || !states)
        return log_out_of_memory("the counts");
    /* Every overhead comes first, so that nothing but the workload runs after the warm-up. */
    for (size_t pass = 0; pass < plan->pass_count && status == STATUS_OK; pass++)
        status = find_overhead(request, pass, &states[pass]);
    for (size_t pass = 0; pass < plan->pass_count && status == STATUS_OK; pass++)
        status = run_pass(&meter, pass, &states[pass], result);
    for (size_t i = 0; i < plan->count; i++)
        result->counts[i] = collect(plan, i, states);
    return status;
}

static struct count total_of(const struct measurement *cpus, size_t index)
{
    struct count total = cpus->counts[index];
    uint64_t sum = 0;
    bool partial = false;

    for (const struct measurement *each = cpus; each; each = each->next) {
        const struct count *count = &each->counts[index];

        if (!count_has_value(count)) {
            partial = true;
            continue;
        }
        if (!count_has_value(&total) || count->status == PMU_SUBSTITUTE)
            total = *count;
        sum += statistics_mean(&count->value);
    }
    if (partial && total.status == PMU_COUNTED)
        total.note = "only the CPUs that counted it";
    total.value = (struct statistics){0};
    statistics_add(&total.value, sum);
    return total;
}

bool measure_total(const struct measurement *cpus, struct measurement *total)
{
    uint64_t ticks = 0;

    total->count = cpus->count;
    total->counts = SCRATCH_ARRAY(struct count, total->count);
    for (size_t i = 0; total->counts && i < total->count; i++)
        total->counts[i] = total_of(cpus, i);
    for (const struct measurement *each = cpus; each; each = each->next)
        ticks += statistics_mean(&each->elapsed);
    statistics_add(&total->elapsed, ticks);
    return total->counts;
}
