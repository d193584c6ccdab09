#include "kernel/commands/job.h"
#include "kernel/measure/counters.h"
#include "kernel/report/profile.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "kernel/sample/periods.h"
#include "lib/number.h"

/* The words of --pmi, in the table's order. */
enum {
    PMI_NMI = 1,
    PMI_VECTOR,
};

struct record_command {
    struct job job;
    unsigned call_graph, pmi;
    const char *buffer_size;

    struct window window;
    struct sampling sampling;
    struct noise noise; /* of the latest run */
    struct record_result result;
    struct profile *last;
};

static bool read_buffer_size(const char *value, uint64_t *size, struct problem *problem)
{
    return (parse_size(value, size) && *size >= SAMPLING_SMALLEST_BUFFER &&
            *size <= MAX_SAMPLE_BUFFER) ||
           problem_set(problem, "--buffer takes a size from 4K to 1G, not '%.60s'", value);
}

#define OPTIONS struct record_command
#include "kernel/commands/record.def"

static enum status read_command(struct record_command *record, int argc, char **argv)
{
    struct sampling *sampling = &record->sampling;
    struct problem problem;
    int first = options_parse(&record_usage, argc, argv, record, &problem);

    if (first < 0 || (record->buffer_size &&
                      !read_buffer_size(record->buffer_size, &sampling->buffer_size, &problem)))
        return log_bad_request(&problem);
    if (sampling->period && sampling->hertz)
        return log_error(STATUS_BAD_REQUEST, "choose -c or -F, not both");
    sampling->chains |= record->call_graph != 0;
    sampling->by_vector = record->pmi == PMI_VECTOR;
    return job_load(&record->job, argc - first, argv + first);
}

static enum status plan_for_sampling(struct plan *plan, const struct pmu *pmu)
{
    if (!apic_present())
        return log_error(STATUS_UNAVAILABLE, "sampling needs a local APIC, and there is none");
    for (size_t i = 0; i < plan->count; i++)
        pmu_event_for_sampling(&pmu->caps, &plan->events[i]);
    return plan_passes(plan, &pmu->caps);
}

/* Runs the warm-up, whose last run is the one that is counted if a period must be chosen. */
static enum status find_periods(struct record_command *record, struct pmu *pmu,
                                const struct plan *plan, uint64_t *periods)
{
    struct measure_request request = {
        pmu, plan, &record->job.workload, &record->window, record->job.warmup, 0};
    struct measurement counted = {0};
    bool must_choose = false;

    for (size_t i = 0; i < plan->count; i++) {
        periods[i] = plan->periods[i] ? plan->periods[i] : record->sampling.period;
        must_choose |= !periods[i];
    }
    if (must_choose) {
        request.warmup -= request.warmup > 0;
        request.repeats = 1;
    }
    enum status status = measure(&request, &counted);

    return status == STATUS_OK ? periods_choose(&counted, record->sampling.hertz, periods) : status;
}

static bool sample_run(void *context, struct foreign_call *call)
{
    struct record_command *record = context;

    record->noise = (struct noise){0};
    noise_begin_run(&record->noise, record->sampling.pmu);
    bool finished = sampling_run(&record->sampling, call);

    noise_end_run(&record->noise, record->sampling.pmu);
    return finished;
}

static enum status sample_pass(struct record_command *record, const struct pmu_pass *pass,
                               struct profile *profiles)
{
    struct sampling *sampling = &record->sampling;

    sampling->pass = pass;
    sampling_throttle(sampling);

    enum status status = workload_run_once(&record->job.workload, sample_run, record);

    if (status != STATUS_OK)
        return status;
    if (sampling->result != PMU_OK)
        return counters_refused(sampling->pmu, sampling->result);
    if (sampling->sampler.missed && !sampling->sampler.interrupts)
        return log_error(STATUS_UNAVAILABLE,
                         "the counter overflowed and no interrupt came: this machine delivers no "
                         "PMI, so only counting works; `check` tells more");
    PMU_FOR_EACH_SLOT (slot, pass->slots & PMU_COUNTER_SLOTS) {
        struct profile *profile = &profiles[pass->event[slot]];

        profile->throttled = sampling->periods[pass->event[slot]] != profile->period;
        profile->noise = record->noise;
        if (!profile_collect(profile, sampling))
            return log_out_of_memory("the merged samples");
    }
    return STATUS_OK;
}

static void begin_profiles(const struct record_command *record, struct profile *profiles)
{
    const struct sampling *sampling = &record->sampling;
    const struct plan *plan = sampling->plan;

    for (size_t i = 0; i < plan->count; i++) {
        uint64_t asked = sampling->periods[i];

        sampling->periods[i] = pmu_clamp_period(&sampling->pmu->caps, &plan->events[i], asked);
        profiles[i] = (struct profile){
            .cpu = cpu_current()->index,
            .name = plan->names[i],
            .event = &plan->events[i],
            .placement = &plan->placements[i],
            .asked_period =
                plan->periods[i] || record->sampling.period || record->sampling.hertz ? asked : 0,
            .period = sampling->periods[i],
            .chains = sampling->chains,
            .next = i + 1 < plan->count ? &profiles[i + 1] : NULL,
        };
    }
}

static enum status sample_on_cpu(void *context, struct pmu *pmu, struct plan *plan)
{
    struct record_command *record = context;
    struct profile *profiles = SCRATCH_ARRAY(struct profile, plan->count);
    uint64_t *periods = SCRATCH_ARRAY(uint64_t, plan->count);

    if (!profiles || !periods)
        return log_out_of_memory("the profiles");
    enum status status = plan_for_sampling(plan, pmu);

    if (status == STATUS_OK && !plan->pass_count)
        status = log_error(STATUS_UNAVAILABLE, "%s cannot be sampled on CPU %u: %s", plan->names[0],
                           cpu_current()->index, plan->placements[0].note);
    if (status != STATUS_OK || (status = find_periods(record, pmu, plan, periods)) != STATUS_OK)
        return status;
    record->sampling.pmu = pmu;
    record->sampling.plan = plan;
    record->sampling.periods = periods;
    begin_profiles(record, profiles);
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        if ((status = sample_pass(record, &plan->passes[pass], profiles)) != STATUS_OK)
            return status;
    if (record->last)
        record->last->next = profiles;
    else
        record->result.profiles = profiles;
    record->last = &profiles[plan->count - 1];
    record->result.events = plan->count;
    return STATUS_OK;
}

static enum status make_buffer(struct sampling *sampling, const struct workload *workload)
{
    if (!sampling->buffer_size)
        sampling->buffer_size = max_u64(min_u64(memory_scratch_available() / 3, MAX_SAMPLE_BUFFER),
                                        SAMPLING_SMALLEST_BUFFER);
    sampling->buffer = memory_scratch_raw(sampling->buffer_size, PAGE_SIZE);
    sampling->workload = workload->object;
    sampling->stack_bottom = workload->stack_bottom;
    sampling->stack_top = workload->stack_top;
    return sampling->buffer ? STATUS_OK : log_out_of_memory("the sample buffer");
}

static enum status run_record(int argc, char **argv)
{
    struct record_command record = {.job = {.warmup = DEFAULT_WARMUP, .default_events = "cycles"}};

    if (!window_map(&record.window, WINDOW_FRAME_SIZE))
        return log_out_of_memory("the measuring window");
    enum status status = read_command(&record, argc, argv);

    if (status == STATUS_OK)
        status = make_buffer(&record.sampling, &record.job.workload);
    if (status == STATUS_OK)
        status = job_run(&record.job, sample_on_cpu, &record);
    if (!record.result.profiles)
        return status;
    record.result.title = record.job.title;
    record.result.workload = record.job.workload.object;
    record.result.per_cpu = record.job.per_cpu;
    return status_worse(status, report_profiles(&record.result));
}

COMMAND(record, run_record);
