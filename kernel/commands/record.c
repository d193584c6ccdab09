#include "kernel/commands/job.h"
#include "kernel/report/profile.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "kernel/sample/profiler.h"
#include "lib/number.h"

#define PMI_VECTOR 2 /* the second of the words of --pmi */

struct record_command {
    struct job job;
    struct sample_options sampling;
    unsigned call_graph, pmi;
    const char *buffer_size;

    struct record_result result;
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
    struct sample_options *sampling = &record->sampling;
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

static enum status sample_on_cpu(void *command, struct context *context)
{
    struct record_command *record = command;
    struct record_result *result = &record->result;
    enum status status = job_plan(context, profiler_plan);

    if (status == STATUS_OK)
        status = profiler_run(context, &record->job.workload, record->job.warmup, &record->sampling,
                              &result->profiles[result->cpus]);
    if (status == STATUS_OK) {
        result->cpus += context->thread.team_size;
        result->events = context->plan.count;
    }
    return status;
}

static enum status make_buffer(struct sample_options *sampling)
{
    if (!sampling->buffer_size)
        sampling->buffer_size = max_u64(min_u64(memory_scratch_available() / 3, MAX_SAMPLE_BUFFER),
                                        SAMPLING_SMALLEST_BUFFER);
    sampling->buffer = memory_scratch_raw(sampling->buffer_size, PAGE_SIZE);
    return sampling->buffer ? STATUS_OK : log_out_of_memory("the sample buffer");
}

static enum status judge_profiles(const struct record_result *result)
{
    struct outcome outcome = {0};

    for (size_t cpu = 0; cpu < result->cpus; cpu++)
        for (const struct profile *each = result->profiles[cpu];
             each < result->profiles[cpu] + result->events; each++)
            outcome_add(&outcome, each->name, profile_was_sampled(each), each->is_refused,
                        each->note);
    return outcome_status(&outcome);
}

static enum status run_record(int argc, char **argv)
{
    struct record_command record = {
        .job = {.warmup = DEFAULT_WARMUP, .default_events = "cycles", .program.is_profiled = true}};
    enum status status = read_command(&record, argc, argv);

    if (status == STATUS_OK)
        status = make_buffer(&record.sampling);
    if (status == STATUS_OK)
        status = job_run(&record.job, sample_on_cpu, &record);
    if (!record.result.cpus)
        return status;
    record.result.workload = record.job.workload.object;
    record.result.per_cpu = record.job.per_cpu;
    status = status_worse(status, report_profiles(&record.result));
    return status_worse(status, judge_profiles(&record.result));
}

COMMAND(record, run_record);
