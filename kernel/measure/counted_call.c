#include "kernel/measure/counted_call.h"

#include "kernel/machine/fault.h"
#include "kernel/workload/team.h"

static struct window *window_of(const struct counted_call *counted, const struct thread *thread)
{
    struct window *window = counted->window;

    while (window->thread != thread)
        window = window->teammate;
    return window;
}

/* Another kind of core has other codes for the same events. */
static const struct pmu_pass *own_pass(const struct counted_call *counted,
                                       const struct window *window, const struct pmu_pass *pass)
{
    return &window->passes[pass - counted->window->passes];
}

static void build(void *state, const struct pmu_pass *pass)
{
    const struct counted_call *counted = state;

    for (struct window *each = counted->window; each; each = each->teammate)
        window_around_call(each, own_pass(counted, each, pass), counted->entry);
}

struct visit {
    struct counted_call *counted;
    struct window *window;
    const struct pmu_pass *pass;
};

static enum status visit_each_cpu(struct counted_call *counted, const struct pmu_pass *pass,
                                  void (*function)(void *visit))
{
    counted->status = STATUS_OK;
    for (struct window *each = counted->window; each && counted->status == STATUS_OK;
         each = each->teammate)
        team_visit(each->thread, function,
                   &(struct visit){counted, each, pass ? own_pass(counted, each, pass) : NULL});
    return counted->status;
}

static void cool_cpu(void *argument)
{
    const struct visit *visit = argument;

    visit->counted->status = window_cool(visit->window, visit->pass);
}

static enum status cool(void *state, const struct pmu_pass *pass)
{
    return visit_each_cpu(state, pass, cool_cpu);
}

static bool count_call(void *state, struct call *call)
{
    const struct counted_call *counted = state;
    unsigned index = call->thread->index;
    struct window *window = window_of(counted, call->thread);
    struct pmu_counts *counts = &counted->counts[index * counted->regions];
    struct noise unkept = {0}, *noise = index ? &unkept : counted->noise;

    if (index && counted->runner && counted->noise == &counted->runner->noise)
        noise = &counted->teammates_noise[index];
    bool finished = window_run(window, call, noise, counts);

    window->disturbance = noise->latest;
    return finished;
}

/* What spoils one CPU's run spoils that of all. */
static enum status gather(const struct counted_call *counted)
{
    struct disturbance *all = &counted->noise->latest;
    enum status status = window_status(counted->window);
    bool lead_was_disturbed = all->smi || all->interrupt;

    for (const struct window *each = counted->window->teammate; each && status == STATUS_OK;
         each = each->teammate) {
        all->smi |= each->disturbance.smi;
        all->interrupt |= each->disturbance.interrupt;
        for (unsigned slot = 0; slot < PMU_SLOTS; slot++)
            if (!all->tampering.cause[slot])
                all->tampering.cause[slot] = each->disturbance.tampering.cause[slot];
        status = window_status(each);
    }
    counted->noise->disturbed_runs += !lead_was_disturbed && (all->smi || all->interrupt);
    return status;
}

static void run_own_code(void *argument)
{
    const struct visit *visit = argument;
    struct call call = {.thread = visit->window->thread};

    if (!count_call(visit->counted, &call))
        visit->counted->status = log_fault(&call.fault, NULL);
}

static enum status run(void *state, struct noise *noise, struct pmu_counts *counts)
{
    struct counted_call *counted = state;

    counted->noise = noise;
    counted->counts = counts;
    enum status status =
        counted->workload
            ? workload_run_once(counted->workload, counted->window->thread, count_call, counted)
            : visit_each_cpu(counted, NULL, run_own_code);

    return status == STATUS_OK ? gather(counted) : status;
}

struct body counted_call_body(struct counted_call *counted)
{
    return (struct body){.build = build,
                         .run = run,
                         .state = counted,
                         .regions = counted->regions * counted->window->thread->team_size,
                         .cool = counted->workload ? cool : NULL};
}
