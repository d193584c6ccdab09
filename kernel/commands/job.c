#include "kernel/commands/job.h"

#include "arch/smp.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/log.h"
#include "kernel/machine/nodes.h"
#include "kernel/measure/counters.h"
#include "kernel/measure/tables.h"
#include "kernel/report/info.h"
#include "kernel/request/aliases.h"
#include "kernel/request/limits.h"
#include "kernel/workload/builtin/builtin.h"
#include "kernel/workload/team.h"
#include "kernel/workload/watchdog.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"

static bool read_limit(const char *value, uint64_t *microseconds, struct problem *problem)
{
    const char *end = scan_millionths(value, microseconds);

    if (end && (!*end || same_name(end, "s")) && *microseconds &&
        *microseconds <= MAX_LIMIT_SECONDS * UINT64_C(1000000))
        return true;
    return problem_set(problem, "--limit takes seconds, from 0.000001 to %'d, not '%.60s'",
                       MAX_LIMIT_SECONDS, value);
}

unsigned job_node_for(const struct job *job, unsigned cpu)
{
    return job->memory_node != NO_NODE ? job->memory_node : node_for_memory_of(cpu);
}

static enum status begin_on_node(struct job *job, unsigned node)
{
    memory_use_node(node);
    return thread_map_stack(&job->stack, job->conditions.page_size)
               ? STATUS_OK
               : log_out_of_memory("the workload's stack");
}

enum status job_open(struct job *job)
{
    const char *node = job->conditions.memory_node;
    struct problem problem;

    job->memory_node = NO_NODE;
    if (job->name && !*skip_blanks(job->name))
        return log_error(STATUS_BAD_REQUEST, "the value of --name is empty");
    if (job->name)
        benchmark_set_name(job->name, 0, NULL);
    if (!cpu_set_choose(&job->cpus, job->cpu_lists.words, job->cpu_lists.count, job->all_cpus,
                        &problem) ||
        !tables_open(&problem) || (node && !node_parse(node, &job->memory_node, &problem)) ||
        (job->limit && !read_limit(job->limit, &job->limit_us, &problem)))
        return log_bad_request(&problem);
    job->per_cpu = job->all_cpus || job->cpu_lists.count;
    if (job->together && !job->per_cpu)
        return log_error(STATUS_BAD_REQUEST, "--together needs the CPUs: add -a or -C");
    if (job->together && job->cpus.count == 1)
        log_note("--together has only one CPU to run on; in a virtual machine, --smp gives more");
    if (!job->cpus.count)
        cpu_set_add(&job->cpus, 0);
    return begin_on_node(job, job_node_for(job, cpu_set_first(&job->cpus)));
}

/* Also chooses the file, where the word is an alias. */
static void name_workload(struct job *job, int argc, char **argv)
{
    const char *title = argc ? after_last(argv[0], "/") : DEFAULT_WORKLOAD;
    struct alias alias;
    bool is_alias = argc && alias_find(argv[0], &alias);

    if (is_alias && !job->program.program) {
        if (strchr(alias.target, '/'))
            job->program.program = alias.target;
        else
            job->program.file = alias.target;
    }
    if (is_alias)
        title = alias.title;
    else if (argc && builtin_find(argv[0]))
        title = builtin_find(argv[0])->name;
    benchmark_set_name(title, argc - 1, argv + 1);
}

enum status job_load(struct job *job, int argc, char **argv)
{
    name_workload(job, argc, argv);
    job->argc = argc;
    job->argv = argv;
    job->program.page_size = job->conditions.page_size;

    enum status status = job_open(job);
    const struct workload_options *options = job->workload.options = &job->program;

    if (status != STATUS_OK || (status = workload_load(&job->workload, argc, argv)) != STATUS_OK)
        return status;
    if (!job->workload.user_mode && (options->environment.count || options->clock || options->keep))
        log_note("--env, --clock and --keep are for Linux programs, and have no effect on %s",
                 job->workload.name);
    if (!job->event_lists.count && !job->has_no_default_events)
        job->event_lists = (struct word_list){&job->default_events, 1};
    return STATUS_OK;
}

static bool needs_quotes(const char *word)
{
    const char *each = word;

    while (is_digit(*each) || is_letter(*each) || (*each && strchr("_-+./,:=@%", *each)))
        each++;
    return *each || !*word;
}

const char *job_workload_words(const struct job *job)
{
    size_t size = sizeof(DEFAULT_WORKLOAD);

    for (int i = 0; i < job->argc; i++)
        size += strlen(job->argv[i]) * sizeof("'\\''") + sizeof(" ''");
    char *text = memory_scratch(size, 1), *end = text;

    if (!text || !job->argc)
        return DEFAULT_WORKLOAD;
    for (int i = 0; i < job->argc; i++) {
        const char *quote = needs_quotes(job->argv[i]) ? "'" : "";

        end += strlen(format(end, sizeof(" '"), "%s%s", i ? " " : "", quote));
        for (const char *c = job->argv[i]; *c; c++)
            end += strlen(format(end, sizeof("'\\''"), *c == '\'' ? "'\\%c'" : "%c", *c));
        end += strlen(format(end, sizeof("'"), "%s", quote));
    }
    return text;
}

struct visit {
    struct job *job;
    job_step *step;
    void *command;
    struct context *context;
    enum status status;
};

static enum status fill_context(struct context *context, const struct job *job, bool is_lead)
{
    bool counts_work = job->workload.user_mode && job->program.clock == PROGRAM_CLOCK_WORK;
    bool lacks_counter =
        counts_work && !counters_set_aside_for_work(&context->pmu, &context->thread.work_counter);
    enum status status = plan_parse(&context->plan, &context->pmu.caps, job->event_lists.words,
                                    job->event_lists.count, job_default_rings(job));
    struct memory_range stack = job->stack;

    if (status == STATUS_OK && plan_has_only_times(&context->plan) && !job->program.is_profiled)
        counters_do_without(&context->pmu);
    if (status != STATUS_OK || (status = counters_require(&context->pmu)) != STATUS_OK)
        return status;
    if (lacks_counter)
        return log_error(STATUS_UNAVAILABLE,
                         "--clock work needs a general counter, and CPU %u has none free",
                         context->cpu);
    if (!is_lead && !thread_map_stack(&stack, job->conditions.page_size))
        return log_out_of_memory("the workload's stacks");
    thread_create(&context->thread, stack);
    if (!window_create(&context->window, &context->pmu, &context->thread, job->body_size))
        return log_out_of_memory(job->body_size ? "the unrolled code" : "the measuring window");
    context->window.plan = &context->plan;
    status = exactness_find(context);
    context->thread.limit_us = is_lead ? watchdog_prepare(job->limit_us) : 0;
    cpu_state_create(&context->thread.cpu_state);
    counters_add_to_state(&context->pmu, &context->thread.cpu_state);
    return status;
}

static void open_context(struct visit *visit, struct context *context, bool is_lead)
{
    context->cpu = cpu_current()->index;
    counters_open(&context->pmu, visit->job->take_counters);
    report_pmu_if_new(&context->pmu);
    if (visit->job->program.is_profiled)
        context->pmu.caps.features |= PMU_TAKES_PRECISE_EVENTS;
    visit->status = fill_context(context, visit->job, is_lead);
}

static void open_teammate(void *argument)
{
    struct visit *visit = argument;

    open_context(visit, visit->context, false);
}

static void close_context(void *context)
{
    counters_close(&((struct context *)context)->pmu);
}

/* Each has its stack and its window on its own node. Even one that fails is on the list, to be
 * closed. */
static void add_teammates(struct visit *visit, struct context *lead)
{
    struct context *last = lead;

    FOR_EACH_CPU (cpu, &visit->job->cpus) {
        if (cpu == lead->cpu || visit->status != STATUS_OK)
            continue;
        memory_use_node(job_node_for(visit->job, cpu));
        if (!(visit->context = last->teammate = SCRATCH_ARRAY(struct context, 1))) {
            visit->status = log_out_of_memory("the CPUs' contexts");
            break;
        }
        smp_call(cpu, open_teammate, visit);
        team_add(&lead->thread, &last->teammate->thread);
        last->window.teammate = &last->teammate->window;
        last = last->teammate;
    }
    memory_use_node(job_node_for(visit->job, lead->cpu));
}

static void lead_team(void *argument)
{
    struct visit *visit = argument;
    struct workload *workload = &visit->job->workload;
    struct context lead = {0};

    open_context(visit, &lead, true);
    if (visit->job->together)
        add_teammates(visit, &lead);
    if (visit->status == STATUS_OK && !workload->is_ready && !visit->job->step_gets_ready)
        visit->status = workload_get_ready(workload, &lead.thread, NULL, NULL);
    if (visit->status == STATUS_OK)
        visit->status = visit->step(visit->command, &lead);
    traps_fill_gates(); /* ring-0 code may have put in its own */
    FOR_EACH_CONTEXT (context, &lead)
        smp_call(context->cpu, close_context, context);
}

/* What the earlier CPUs found stays in their node's memory. */
static enum status move_to_node(struct job *job, unsigned node)
{
    paging_clear_scratch();
    log_leave_out_repeats();
    job->workload = (struct workload){
        .options = &job->program, .is_reloaded = true, .verdict = job->workload.verdict};

    enum status status = begin_on_node(job, node);

    return status == STATUS_OK ? workload_load(&job->workload, job->argc, job->argv) : status;
}

/* One that uses the present node, if any is left. */
static unsigned take_next_cpu(const struct job *job, struct cpu_set *left)
{
    unsigned next = cpu_set_first(left);

    FOR_EACH_CPU (cpu, left) {
        if (job_node_for(job, cpu) == memory_node()) {
            next = cpu;
            break;
        }
    }
    cpu_set_remove(left, next);
    return next;
}

static enum status visit_cpus(struct visit *visit)
{
    struct job *job = visit->job;
    struct cpu_set left = job->cpus;
    enum status status = STATUS_OK;

    do {
        unsigned cpu = take_next_cpu(job, &left), node = job_node_for(job, cpu);

        visit->status = node == memory_node() ? STATUS_OK : move_to_node(job, node);
        if (visit->status == STATUS_OK)
            smp_call(cpu, lead_team, visit);
        status = status_worse(status, visit->status);
    } while (left.count && !job->together && (status == STATUS_OK || status == STATUS_UNAVAILABLE));
    return status;
}

enum status job_run(struct job *job, job_step *step, void *command)
{
    enum status status = conditions_begin(&job->conditions, &job->cpus);

    if (status == STATUS_OK)
        status = visit_cpus(&(struct visit){job, step, command, .status = STATUS_OK});
    conditions_end();
    return status_worse(status, job->workload.verdict);
}

enum status job_plan(struct context *lead,
                     enum status (*plan)(struct plan *plan, const struct pmu_caps *caps))
{
    FOR_EACH_CONTEXT (context, lead) {
        enum status status = plan(&context->plan, &context->pmu.caps);

        if (status != STATUS_OK)
            return status;
        if (!plans_are_alike(&lead->plan, &context->plan))
            return log_error(STATUS_BAD_REQUEST,
                             "CPUs %u and %u would count these events on different counters, and "
                             "--together needs the same: give fewer events, or cores of one kind",
                             lead->cpu, context->cpu);
    }
    return STATUS_OK;
}
