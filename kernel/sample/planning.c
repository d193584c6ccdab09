#include "kernel/sample/planning.h"

#include "arch/apic.h"
#include "kernel/log/log.h"
#include "kernel/workload/team.h"

static void probe_facilities(void *argument)
{
    struct context *context = argument;

    pmu_precise_probe(&context->precise, &context->pmu);
    pmu_lbr_probe(&context->lbr, &context->pmu);
}

/* Only a precise sample can tell of an access, so -d makes every event one. */
static bool ask_for_precision(struct plan *plan, const struct sample_options *options)
{
    bool is_any_precise = false;

    for (struct pmu_event *event = plan->events; event < plan->events + plan->count; event++) {
        if (options->with_data && !event->precision)
            event->precision = 1;
        is_any_precise |= event->precision;
    }
    return is_any_precise;
}

enum status planning_adapt_events(struct context *lead, const struct sample_options *options)
{
    FOR_EACH_CONTEXT (context, lead) {
        struct plan *plan = &context->plan;
        const char *lack = NULL;

        if (!ask_for_precision(plan, options) && !samples_need_lbr(options))
            continue;
        team_visit(&context->thread, probe_facilities, context);
        for (size_t i = 0; i < plan->count; i++)
            pmu_precise_event(&context->precise, &plan->events[i]);
        if (samples_need_lbr(options))
            lack = pmu_lbr_choose(&context->lbr, samples_lbr_kinds(options), PMU_RING_ALL);
        if (lack)
            return log_error(STATUS_UNAVAILABLE, "%s cannot be recorded on CPU %u: %s",
                             options->branch_kinds ? "branches" : "the stack of calls",
                             context->cpu, lack);
    }
    return STATUS_OK;
}

/* Events that shared a run would each count the handler of the others' samples. */
enum status planning_make_passes(struct plan *plan, const struct pmu_caps *caps)
{
    if (!apic_present())
        return log_error(STATUS_UNAVAILABLE, "sampling needs a local APIC, and there is none");
    for (size_t i = 0; i < plan->count; i++)
        pmu_event_for_sampling(caps, &plan->events[i]);
    enum status status = plan_a_pass_each(plan, caps);

    if (status != STATUS_OK || plan->pass_count)
        return status;
    return log_error(STATUS_UNAVAILABLE, "%s cannot be sampled on CPU %u: %s", plan->names[0],
                     cpu_current()->index, plan->placements[0].note);
}
