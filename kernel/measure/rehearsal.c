#include "kernel/measure/rehearsal.h"

#include "kernel/measure/countable.h"
#include "kernel/measure/result.h"

/* A shorter program costs little to run again, and a warm-up shows whether its count varies. */
#define LONG_INSTRUCTIONS 50000000

bool rehearsal_is_worth_counting(const struct context *lead, const struct workload *workload,
                                 uint64_t warm_ups, uint64_t repeats)
{
    const struct plan *plan = &lead->plan;
    const struct countable_head *machine = countable_head();
    bool is_cold_run = !warm_ups && repeats == 1;

    if (!machine || !machine->is_repeatable || !workload->rehearse || workload->is_ready ||
        lead->teammate || plan->pass_count != 1 || (!is_cold_run && warm_ups != WARM_UP_IF_NEEDED))
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i];

        if (pmu_is_placed(&plan->placements[i]) &&
            (event->rings != PMU_RING_USER || countable_is_timed(&lead->pmu.caps, event) ||
             (!is_cold_run && !is_retire_event(event->generic))))
            return false;
    }
    return true;
}

struct counted_rehearsal {
    struct window *window;
    struct workload *workload;
    struct rehearsal *rehearsal;
    unsigned instructions_slot;
};

/* Its own time includes the wait for the host's files. */
static bool count(void *state, struct call *call)
{
    const struct counted_rehearsal *counted = state;
    struct pmu_counts *counts = &counted->rehearsal->counts;

    counted->rehearsal->noise = (struct noise){0};
    cpu_flush_caches_and_predictors();

    bool finished = window_run(counted->window, call, &counted->rehearsal->noise, counts);
    uint64_t instructions = counts->value[counted->instructions_slot];

    counts->value[PMU_SLOT_TSC] =
        instructions / max_u64(countable_head()->instructions_per_tick, 1);
    counted->workload->rehearsal_counts =
        finished && counted->window->result == PMU_OK && instructions >= LONG_INSTRUCTIONS;
    return finished;
}

enum status rehearsal_count(struct context *lead, struct workload *workload,
                            struct rehearsal *rehearsal)
{
    struct counted_rehearsal counted = {&lead->window, workload, .rehearsal = rehearsal};
    struct pmu_pass pass = lead->plan.passes[0];
    struct pmu_event instructions;

    pmu_event_generic(&lead->pmu.caps, PMU_INSTRUCTIONS, PMU_RING_USER, &instructions);
    if (!pass_add_event(&pass, &lead->pmu.caps, &instructions, &counted.instructions_slot))
        return workload_get_ready(workload, &lead->thread, NULL, NULL);
    window_around_call(&lead->window, &pass, workload->entry);

    enum status status = workload_get_ready(workload, &lead->thread, count, &counted);

    rehearsal->is_a_run = workload->rehearsal_counts;
    return status;
}

static void build_nothing(void *state, const struct pmu_pass *pass)
{
    (void)state;
    (void)pass;
}

static enum status repeat_readings(void *state, struct noise *noise, struct pmu_counts *counts)
{
    const struct rehearsal *rehearsal = state;

    *noise = rehearsal->noise;
    *counts = rehearsal->counts;
    return STATUS_OK;
}

struct body rehearsal_body(struct rehearsal *rehearsal)
{
    return (struct body){build_nothing, repeat_readings, rehearsal, .regions = 1};
}
