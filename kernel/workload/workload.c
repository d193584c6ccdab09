#include "kernel/workload/workload.h"

#include "kernel/log/log.h"
#include "kernel/machine/fault.h"
#include "kernel/workload/builtin/builtin.h"

extern const struct workload_form workload_forms_start[], workload_forms_end[];

static enum status refuse_unknown(const char *name)
{
    struct suggestion suggestion = {.word = name};
    struct problem problem;

    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        suggestion_offer(&suggestion, builtin->name);
    for (size_t i = 0; files_at(i); i++)
        suggestion_offer(&suggestion, files_at(i)->name);
    problem_unknown(&problem, "workload", &suggestion,
                    "it is no file here, and `list workloads` shows the built-in ones");
    return log_bad_request(&problem);
}

static enum status load_file(struct workload *workload, const struct file *file, int argc,
                             char **argv)
{
    workload->name = file->name;
    for (const struct workload_form *form = workload_forms_start; form < workload_forms_end; form++)
        if (form->recognises(file))
            return form->load(workload, file, argc, argv);
    return log_error(STATUS_BAD_REQUEST,
                     "'%s' is not an ELF file: the image runs object files and static Linux "
                     "executables, and the bareperf command compiles source files",
                     file->name);
}

enum status workload_load(struct workload *workload, int argc, char **argv)
{
    const char *name = argc ? argv[0] : DEFAULT_WORKLOAD;
    const struct builtin *builtin = builtin_find(name);
    const struct file *file = files_find(name);

    if (!foreign_map_stack())
        return log_out_of_memory("the workload's stack");
    workload->stack_bottom = FOREIGN_STACK_BOTTOM;
    workload->stack_top = FOREIGN_STACK_TOP;
    /* A file with a built-in workload's name is reached as ./NAME. */
    if (builtin)
        return builtin_load(workload, builtin, argc, argv);
    return file ? load_file(workload, file, argc, argv) : refuse_unknown(name);
}

enum status workload_call(const struct workload *workload, uint64_t entry, uint64_t first,
                          uint64_t second, uint64_t *result)
{
    struct foreign_call call = {entry, {first, second}, .limit_us = workload->limit_us};

    if (!foreign_run(&call))
        return report_fault(&call.fault, workload);
    if (result)
        *result = call.result;
    return STATUS_OK;
}

enum status workload_run_once(struct workload *workload, workload_meter *meter, void *context)
{
    cpu_reset_vector_state();

    enum status status = workload->prepare ? workload->prepare(workload) : STATUS_OK;

    if (status != STATUS_OK)
        return status;
    struct foreign_call call = {workload->entry,
                                {workload->arguments[0], workload->arguments[1]},
                                .limit_us = workload->limit_us};
    bool finished = meter(context, &call);

    if (workload->conclude)
        status = workload->conclude(workload, workload->runs == 0, finished);
    workload->runs++;
    if (!finished)
        return report_fault(&call.fault, workload);
    if (status != STATUS_FAILED)
        return status;
    workload->verdict = STATUS_FAILED;
    return STATUS_OK;
}
