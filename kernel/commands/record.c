#include "kernel/commands/job.h"
#include "kernel/commands/record_options.h"
#include "kernel/report/profile.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "kernel/sample/planning.h"
#include "kernel/sample/profiler.h"
#include "lib/number.h"
#include "lib/sort.h"

#define PMI_VECTOR 2 /* the second of the words of --pmi */

struct record_command {
    struct job job;
    struct sample_options sampling;
    bool chains, branches;
    unsigned pmi;
    const char *call_graph, *buffer_size;
    struct word_list branch_filters;

    uint64_t asked_size; /* of all of a team's buffers, or 0 */
    unsigned buffer_node;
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

static bool read_sample_options(struct record_command *record, struct problem *problem)
{
    struct sample_options *sampling = &record->sampling;

    sampling->by_vector = record->pmi == PMI_VECTOR;
    sampling->call_graph = record->chains ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
    if (record->call_graph && !record_read_call_graph(record->call_graph, sampling, problem))
        return false;
    for (size_t i = 0; i < record->branch_filters.count; i++)
        if (!record_read_branch_filter(record->branch_filters.words[i], sampling, problem))
            return false;
    if (!sampling->branch_kinds && (record->branches || record->branch_filters.count))
        sampling->branch_kinds = PMU_BRANCH_ANY;
    if (sampling->branch_kinds && sampling->call_graph == CALL_GRAPH_LBR)
        return problem_set(problem, "--call-graph lbr needs the branch records for itself: "
                                    "leave out -b and -j, or use dwarf");
    if (sampling->period && sampling->hertz)
        return problem_set(problem, "choose -c or -F, not both");
    return !record->buffer_size ||
           read_buffer_size(record->buffer_size, &record->asked_size, problem);
}

static enum status read_command(struct record_command *record, int argc, char **argv)
{
    struct problem problem;
    int first = options_parse(&record_usage, argc, argv, record, &problem);

    if (first < 0 || !read_sample_options(record, &problem))
        return log_bad_request(&problem);
    record->job.default_events = record->sampling.with_data ? "mem-loads" : "cycles";
    return job_load(&record->job, argc - first, argv + first);
}

static uint64_t default_buffer_size(const struct job *job, struct context *lead)
{
    uint64_t size = MAX_SAMPLE_BUFFER;

    FOR_EACH_CONTEXT (context, lead) {
        memory_use_node(job_node_for(job, context->cpu));
        size = min_u64(size, memory_scratch_available() / 3);
    }
    memory_use_node(job_node_for(job, lead->cpu));
    return max_u64(size, SAMPLING_SMALLEST_BUFFER);
}

/* Each is on its CPU's node. CPUs of one node that take turns use the same. */
static enum status make_buffers(struct record_command *record, struct context *lead)
{
    struct sample_options *sampling = &record->sampling;
    unsigned team_size = lead->thread.team_size;

    sampling->buffers = memory_scratch(team_size * sizeof(void *), sizeof(void *));

    bool are_made = sampling->buffers;

    record->buffer_node = memory_node();
    sampling->buffer_size =
        (record->asked_size ? record->asked_size : default_buffer_size(&record->job, lead)) /
        team_size;
    FOR_EACH_CONTEXT (context, lead) {
        memory_use_node(job_node_for(&record->job, context->cpu));
        are_made = are_made && (sampling->buffers[context->thread.index] =
                                    memory_scratch_raw(sampling->buffer_size, PAGE_SIZE));
    }
    memory_use_node(record->buffer_node);
    if (sampling->buffer_size < sampling_smallest_buffer(sampling))
        return log_error(STATUS_BAD_REQUEST, "--buffer must have %luK for %s",
                         sampling_smallest_buffer(sampling) / KIB,
                         team_size > 1 ? "each CPU of --together" : "such samples");
    return are_made ? STATUS_OK : log_out_of_memory("the sample buffer");
}

static enum status sample_on_cpu(void *command, struct context *context)
{
    struct record_command *record = command;
    struct record_result *result = &record->result;
    enum status status = planning_adapt_events(context, &record->sampling);

    if (status == STATUS_OK)
        status = job_plan(context, planning_make_passes);
    if (status == STATUS_OK && (!record->sampling.buffers || record->buffer_node != memory_node()))
        status = make_buffers(record, context);
    if (status == STATUS_OK)
        status = profiler_run(context, &record->job.workload, record->job.warmup, &record->sampling,
                              &result->profiles[result->cpus]);
    if (status == STATUS_OK) {
        result->cpus += context->thread.team_size;
        result->events = context->plan.count;
        result->workload = record->job.workload.object;
    }
    return status;
}

static int by_cpu(const void *a, const void *b)
{
    const struct profile *const *left = a, *const *right = b;

    return compare_u64((*left)->cpu, (*right)->cpu);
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
    struct record_command record = {.job = {.warmup = 1, .program.is_profiled = true}};
    enum status status = read_command(&record, argc, argv);

    if (status == STATUS_OK)
        status = job_run(&record.job, sample_on_cpu, &record);
    if (!record.result.cpus)
        return status;
    sort(record.result.profiles, record.result.cpus, sizeof(void *), by_cpu);
    record.result.per_cpu = record.job.per_cpu;
    status = status_worse(status, report_profiles(&record.result));
    return status_worse(status, judge_profiles(&record.result));
}

COMMAND(record, run_record);
