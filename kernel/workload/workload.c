#include "kernel/workload/workload.h"

#include "kernel/log/log.h"
#include "kernel/machine/fault.h"
#include "kernel/probe/function_trap.h"
#include "kernel/probe/probes.h"
#include "kernel/workload/team.h"
#include "lib/string.h"

extern const struct workload_form workload_forms_start[], workload_forms_end[];

enum status workload_load(struct workload *workload, int argc, char **argv)
{
    const char *name = argc ? argv[0] : DEFAULT_WORKLOAD;
    const char *path = workload->options->program;
    const struct file *file =
        path ? NULL : files_find(workload->options->file ? workload->options->file : name);

    if (path && !argc)
        return log_error(STATUS_BAD_REQUEST,
                         "--program needs the program's name and arguments too");
    const struct word_list *functions = &workload->options->functions;
    enum status status = regions_create(&workload->regions, functions->words, functions->count,
                                        !workload->options->is_profiled);

    if (status != STATUS_OK)
        return status;
    workload->name = file ? file->name : path ? after_last(name, "/") : name;
    for (const struct workload_form *form = workload_forms_start; form < workload_forms_end; form++)
        if (form->recognises(workload, name, file))
            return form->load(workload, file, argc, argv);
    return log_error(STATUS_BAD_REQUEST,
                     "'%s' is not an ELF file: the image runs object files and Linux "
                     "programs, and the bareperf command compiles source files",
                     workload->name);
}

enum status workload_get_ready(struct workload *workload, struct thread *lead,
                               workload_meter *meter, void *state)
{
    enum status status =
        workload->rehearse ? workload->rehearse(workload, lead, meter, state) : STATUS_OK;

    workload->is_ready = true;
    if (status != STATUS_OK || !workload->regions ||
        (status = regions_check(workload->regions, workload->name)) != STATUS_OK)
        return status;
    if (workload_has_regions(workload) &&
        !probes_create(workload->regions,
                       workload->code_access ? workload->code_access : &direct_access,
                       workload->user_mode))
        return log_out_of_memory("the regions");
    return STATUS_OK;
}

const char *workload_doubt(const struct workload *workload, const struct thread *lead)
{
    if (lead->teammate && workload->shares_memory)
        return "the CPUs ran at once, so their timing can change it";
    return workload->doubt;
}

enum status workload_log_fault(const struct workload *workload, struct memory_range stack,
                               const struct fault *fault, uint64_t limit_us)
{
    const struct object *object =
        workload->object_at_fault ? workload->object_at_fault : workload->object;

    return log_fault(fault, &(struct fault_site){workload->name, object, stack, limit_us});
}

static enum status log_ending(const struct workload *workload, const struct thread *thread,
                              const struct call *call)
{
    if (workload->ending)
        return log_error(workload->ending_status, "%s %s", workload->name, workload->ending);
    return workload_log_fault(workload, workload_stack(workload, thread), &call->fault,
                              call->limit_us);
}

enum status workload_call(const struct workload *workload, struct thread *thread, uint64_t entry,
                          uint64_t first, uint64_t second, uint64_t *result)
{
    struct call call = {entry, {first, second}, .limit_us = thread->limit_us};

    if (!thread_call(thread, &call))
        return log_ending(workload, thread, &call);
    if (result)
        *result = call.result;
    return STATUS_OK;
}

struct metering {
    struct workload *workload;
    workload_meter *meter;
    void *state;
};

/* A Linux program's scheduler gives the tally its tasks, and them its page. */
static bool meter_with_probes(const struct metering *metering, struct call *call)
{
    struct tally *tally = call->thread->tally;

    if (!tally)
        return metering->meter(metering->state, call);
    function_trap_connect(tally);
    if (!metering->workload->user_mode) {
        wrmsr(MSR_GS_BASE, (uint64_t)tally->page);
        tally_switch(tally, tally->own_task);
    }
    bool finished = metering->meter(metering->state, call);

    tally_switch(tally, NULL);
    function_trap_disconnect();
    return finished;
}

/* It is ready by `prepare`, and is put back after `conclude`; but before that too if it is to wait
 * for others, which takes interrupts. */
static bool meter_on_lead(const struct metering *metering, struct call *call)
{
    struct workload *workload = metering->workload;
    bool finished = meter_with_probes(metering, call);

    if (call->thread->teammate && workload->privileged_code.end) {
        cpu_state_restore(&call->thread->cpu_state);
        if (workload->join)
            workload->join(workload, call->thread);
    }
    return finished;
}

static bool meter_on_cpu(void *state, struct call *call)
{
    const struct metering *metering = state;
    struct workload *workload = metering->workload;
    struct thread *thread = call->thread;

    if (!thread->index)
        return meter_on_lead(metering, call);
    cpu_reset_vector_state();
    if (workload->join)
        workload->join(workload, thread);
    bool finished = meter_with_probes(metering, call);

    if (workload->part)
        workload->part(workload, thread);
    if (workload->privileged_code.end)
        cpu_state_restore(&thread->cpu_state);
    return finished;
}

/* The set-up and the check run without the probes. */
static bool meter_team(struct metering *metering, struct call *call)
{
    bool is_probed = call->thread->tally;

    if (is_probed)
        probes_place(&metering->workload->sites, (struct memory_range){0, UINT64_MAX}, 0);
    bool finished = team_call(call, meter_on_cpu, metering);

    if (is_probed)
        probes_remove();
    return finished;
}

static enum status run(struct workload *workload, struct thread *thread, workload_meter *meter,
                       void *state)
{
    FOR_EACH_TEAMMATE (each, thread)
        if (each->tally)
            tally_clear(each->tally);
    cpu_reset_vector_state();

    enum status status = workload->prepare ? workload->prepare(workload, thread) : STATUS_OK;

    if (status != STATUS_OK)
        return status;
    struct call call = {workload->entry,
                        {workload->arguments[0], workload->arguments[1]},
                        .limit_us = thread->limit_us,
                        .thread = thread};
    bool finished = meter_team(&(struct metering){workload, meter, state}, &call);

    if (workload->conclude)
        status = workload->conclude(workload, &call, !workload->runs && !workload->is_reloaded,
                                    finished);
    workload->runs++;
    if (!finished && call.thread->tally)
        call.fault.frame.at.rip = probes_locate_any(call.fault.frame.at.rip);
    if (!finished)
        return log_ending(workload, call.thread, &call);
    if (status != STATUS_FAILED)
        return status;
    workload->verdict = STATUS_FAILED;
    return STATUS_OK;
}

enum status workload_run_once(struct workload *workload, struct thread *thread,
                              workload_meter *meter, void *state)
{
    enum status status = run(workload, thread, meter, state);

    if (workload->release)
        workload->release(workload);
    if (workload->privileged_code.end)
        cpu_state_restore(&thread->cpu_state);
    return status;
}
