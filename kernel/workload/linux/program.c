/* Linux programs as workloads: each run starts from a new first process, in ring 3. */
#include "arch/page_entry.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/workload/capture.h"
#include "kernel/workload/linux/dispatch.h"
#include "kernel/workload/linux/files/devices.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/open_file.h"
#include "kernel/workload/linux/files/path.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/keep.h"
#include "kernel/workload/linux/memory/code_map.h"
#include "kernel/workload/linux/memory/fault_log.h"
#include "kernel/workload/linux/probing.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/spin_watch.h"
#include "kernel/workload/linux/tasks/exec.h"
#include "kernel/workload/linux/tasks/proc.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/loading.h"
#include "lib/libc.h"
#include "lib/string.h"

/* A rehearsal whose date jumped is made again, and may come to newer files still. At the first
 * few jumps it does not run on to find those. */
#define QUICK_DATE_JUMPS 8
#define MOST_DATE_JUMPS  3

struct program {
    struct workload *workload;
    struct thread *thread;        /* that leads */
    const struct thread *stopped; /* by a fault or by the limit */
    const struct file *file;      /* NULL for one that has a path among the host's */
    const char *called;           /* its argv[0] */
    const char *file_name;        /* the name that it knows `file` by */
    int argc;
    char **argv;
    bool is_open, is_rehearsed;
    unsigned quick_date_jumps, date_jumps;
    bool has_shown_output;
    unsigned runs_begun; /* of a long program, after its rehearsal */
    bool was_refused;    /* by exec, for the reason in `exec` */
    struct exec exec;
};

static void open_program(void *state)
{
    const struct program *program = state;

    view_open(program->workload->options->sealed);
    code_map_clear();
    clock_clear();
}

static void add_environment(struct strings *environment, const struct word_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *setting = settings->words[i];
        size_t name_size = strchr(setting, '=') + 1 - setting;
        bool is_set_later = false;

        for (size_t later = i + 1; later < settings->count; later++)
            is_set_later |= strlen(settings->words[later]) >= name_size &&
                            memcmp(settings->words[later], setting, name_size) == 0;
        if (!is_set_later)
            strings_insert(environment, environment->count, setting);
    }
}

static struct node *find_first_file(const struct program *program, struct node *folder)
{
    struct node *node;
    const char *name = program->file ? program->file_name : after_last(program->exec.path, "/");

    if (program->file)
        node = node_of_given_file(name);
    else if (path_find(folder, program->exec.path, true, &node))
        return NULL;
    /* One that is in no folder is said to lie in the root, but hides nothing there. */
    if (!node->entry)
        node->entry = proc_node(folder_root(), name, NODE_FILE)->entry;
    return node;
}

static void start_first_process(void *state)
{
    struct program *program = state;
    const struct workload_options *options = program->workload->options;
    struct exec *exec = &program->exec;
    struct node *folder;

    pool_reset();
    clock_reset(options->clock ? options->clock : PROGRAM_CLOCK_STEPS);
    nodes_reset();
    open_files_reset();
    folders_reset(program->file, program->file_name);
    devices_create();
    proc_create();
    fault_log_rewind();
    if (after_prefix(view_caller()->folder, "/proc/") ||
        path_find(folder_root(), view_caller()->folder, true, &folder))
        folder = folder_root();
    processes_reset(folder);
    *exec = (struct exec){.path = program->file ? program->called : options->program};
    for (int i = 0; i < program->argc; i++)
        strings_insert(&exec->arguments, i, i ? program->argv[i] : program->called);
    add_environment(&exec->environment, &options->environment);
    exec->file = find_first_file(program, folder);
    problem_set(&exec->problem, "%s",
                view_is_sealed() ? "the host's files are not here: name it in --run "
                                   "of `bareperf image`, which packs them"
                                 : "it is not among the host's files");
    program->was_refused = !exec->file || exec_start(exec);
}

static void release(struct workload *workload)
{
    (void)workload;
    page_root_load(NULL);
}

static enum status prepare(struct workload *workload, struct thread *thread)
{
    struct program *program = workload->state;

    run = (struct run){.page_size = workload->options->page_size,
                       .is_rehearsal = !program->is_rehearsed};
    run.ends_at_second_task = run.is_rehearsal && !workload->simulates_tsc &&
                              workload->options->clock != PROGRAM_CLOCK_REAL;
    run.ends_at_date_jump =
        program->quick_date_jumps < QUICK_DATE_JUMPS && !spin_watch_saw_long_run();
    if (!run.is_rehearsal && spin_watch_saw_long_run())
        log_note("%s begins run %u", workload->name, ++program->runs_begun);
    program->thread = thread;
    dispatch_attach(thread, workload->simulates_tsc);
    if (!program->is_open)
        run_enter(open_program, program);
    program->is_open = true;
    if (run.status == STATUS_OK)
        run_enter(start_first_process, program);
    capture_clear();
    if (run.status == STATUS_OK && !program->was_refused) {
        thread->program.root = thread->task->process->space->root;
        cpus_begin_run(thread);
        return STATUS_OK;
    }
    dispatch_detach(thread);
    release(workload);
    if (run.status != STATUS_OK)
        return log_error(run.status, "%s %s", workload->name, run.ending);
    return loading_refuse(workload->name, &program->exec.problem);
}

static void join(struct workload *workload, struct thread *thread)
{
    dispatch_attach(thread, workload->simulates_tsc);
}

static void part(struct workload *workload, struct thread *thread)
{
    dispatch_detach(thread);
    release(workload);
}

/* What the program met here and would not have under Linux. */
static void note_differences(const struct program *program, bool failed)
{
    const char *name = program->workload->name;

    if (run.read_clock && clock_kind() != PROGRAM_CLOCK_REAL)
        log_note("%s read the clock, which is simulated: times that it prints mean nothing", name);
    if (run.was_refused_memory)
        log_note("%s was refused memory beyond its %'lu MiB: --memory gives it more", name,
                 pool_capacity() / MIB);
    if (run.left_others_running)
        log_note("%s ended before processes that it had started, and those were stopped there",
                 name);
    if (failed && *run.missing_file && !view_has_host())
        log_note("%s looked for '%s', which is not here: give it with --file", name,
                 run.missing_file);
    if (run.status == STATUS_FAILED && !program->file && !view_is_sealed() &&
        !program->workload->options->environment.count)
        log_note("%s had no environment: `--env PATH --env HOME` would give it those two", name);
}

static void search_code(void *state)
{
    struct workload *workload = state;

    code_map_find_sites(workload->regions);
    if (workload->options->is_profiled)
        workload->object = code_map_describe_all();
}

static void describe_for_fault(void *state)
{
    struct program *program = state;

    program->workload->object_at_fault = code_map_describe(program->stopped->address_tag);
    page_root_load(program->stopped->program.root);
}

/* Whatever this needs and cannot have, it does without. */
static void after_run(struct program *program, void (*function)(void *state), void *state)
{
    struct run ended = run;

    dispatch_attach(program->thread, false);
    run_enter(function, state);
    dispatch_detach(program->thread);
    run = ended;
}

static enum status report_ending(const struct workload *workload, const struct fault *fault)
{
    if (fault)
        return workload_log_fault(workload, workload->user_stack, fault, 0);
    return log_error(run.status, "%s %s", workload->name, run.ending);
}

/* The first run after the rehearsal, the first that fails, and any that no other will follow. */
static bool is_worth_showing(const struct program *program, bool finished)
{
    if (!finished || (run.status != STATUS_OK && run.status != STATUS_FAILED))
        return true;
    bool is_first_failure = run.status == STATUS_FAILED && program->workload->verdict == STATUS_OK;

    return (!run.is_rehearsal || program->workload->rehearsal_counts) &&
           (!program->has_shown_output || is_first_failure);
}

static bool is_like_later_runs(void)
{
    return !run.had_second_task && !run.needs_longer_turns && !run.saw_date_jump &&
           !run.was_preempted && !run.read_real_tsc && clock_kind() != PROGRAM_CLOCK_REAL;
}

static enum status conclude(struct workload *workload, struct call *call, bool first, bool finished)
{
    struct program *program = workload->state;
    const struct thread *faulted = dispatch_faulted_thread();
    bool failed = !finished || run.status != STATUS_OK;

    (void)first;
    cpus_end_run();
    dispatch_detach(program->thread);
    program->stopped = faulted ? faulted : call->thread;
    if (!finished && call->fault.frame.vector == VECTOR_NMI)
        dispatch_rewind_to_program(call->thread, &call->fault.frame);
    if (run.was_preempted)
        workload->doubt = "a thread that made no system call was preempted, by the time";
    if (clock_kind() == PROGRAM_CLOCK_WORK && (run.read_clock || run.set_timer))
        workload->region_doubt = "--clock work runs on in the probes, which can change the program";
    if (run.is_rehearsal && !is_like_later_runs())
        workload->rehearsal_counts = false;
    if (!finished || faulted)
        after_run(program, describe_for_fault, program);
    if (!is_worth_showing(program, finished))
        return run.is_rehearsal ? STATUS_OK : run.status;
    capture_report();
    note_differences(program, failed);
    if (run.was_preempted && clock_kind() != PROGRAM_CLOCK_REAL)
        log_note("%s spun without a system call and had to be preempted, so its runs cannot repeat "
                 "exactly",
                 workload->name);
    remarks_report(workload->name);
    if (workload->options->keep && finished && !program->has_shown_output)
        after_run(program, keep_report, NULL);
    program->has_shown_output = true;
    return run.status == STATUS_OK
               ? STATUS_OK
               : report_ending(workload, faulted ? &faulted->program.trap : NULL);
}

static bool call_unmeasured(void *unused, struct call *call)
{
    (void)unused;
    return thread_call(call->thread, call);
}

/* Runtimes with threads seed their choices from the TSC, so a static program that turns out to have
 * some gets the simulated one too. */
static bool must_rehearse_again(struct program *program)
{
    if (run.had_second_task)
        return program->workload->simulates_tsc = true;
    if (run.needs_longer_turns)
        return true;
    if (run.saw_date_jump && run.ends_at_date_jump)
        return ++program->quick_date_jumps;
    return run.saw_date_jump && ++program->date_jumps <= MOST_DATE_JUMPS;
}

static enum status rehearse(struct workload *workload, struct thread *thread, workload_meter *meter,
                            void *state)
{
    struct program *program = workload->state;
    bool is_real = workload->options->clock == PROGRAM_CLOCK_REAL;
    enum status status;

    workload->simulates_tsc =
        !is_real && (!program->file || workload->options->clock == PROGRAM_CLOCK_WORK);
    do {
        fault_log_clear();
        status = workload_run_once(workload, thread, meter ? meter : call_unmeasured, state);
    } while (status == STATUS_OK && must_rehearse_again(program));
    if (status == STATUS_OK)
        after_run(program, search_code, workload);
    workload->switches_meter = run.switched_counters;
    program->is_rehearsed = true;
    return status;
}

static bool check_options(const struct workload_options *options, struct problem *problem)
{
    for (size_t i = 0; i < options->environment.count; i++) {
        const char *setting = options->environment.words[i];

        if (*setting == '=' || !strchr(setting, '='))
            return problem_set(problem, "--env takes NAME=VALUE here, not '%.60s'", setting);
    }
    return options->clock != PROGRAM_CLOCK_REAL || tsc_rate().hz ||
           problem_set(problem, "--clock real needs the TSC's rate, which is unknown");
}

static enum status load(struct workload *workload, const struct file *file, int argc, char **argv)
{
    struct program *program = SCRATCH_ARRAY(struct program, 1);
    struct problem problem;

    if (!check_options(workload->options, &problem))
        return log_bad_request(&problem);
    if (!program || !capture_create(workload->options->hidden_streams) || !pool_create())
        return log_out_of_memory("the program");
    *program = (struct program){workload, .file = file, .argc = argc, .argv = argv};
    program->has_shown_output = workload->is_reloaded;
    /* An alias must not show, since the length of a name changes a program's count. */
    program->called = workload->options->file ? after_last(argv[0], "/") : argv[0];
    if (file)
        program->file_name = workload->options->file ? program->called : file->name;
    remarks_clear();
    spin_watch_clear(workload->name);
    workload->entry = (uint64_t)run_enter;
    workload->arguments[0] = (uint64_t)dispatch_run;
    workload->user_mode = true;
    workload->user_stack = (struct memory_range){USER_STACK_TOP - USER_STACK_SIZE, USER_STACK_TOP};
    workload->code_access = &program_code_access;
    workload->locate = code_map_locate;
    workload->state = program;
    workload->rehearse = rehearse;
    workload->shares_memory = true;
    workload->prepare = prepare;
    workload->join = join;
    workload->part = part;
    workload->conclude = conclude;
    workload->release = release;
    return STATUS_OK;
}

static bool recognises(const struct workload *workload, const char *name, const struct file *file)
{
    (void)name;
    return workload->options->program ||
           (elf_has_magic(file->data, file->size) && !elf_is_relocatable(file->data, file->size));
}

WORKLOAD_FORM(program, recognises, load);
