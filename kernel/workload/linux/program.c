/* Static Linux executables as workloads: each run is a new process, in ring 3. */
#include "kernel/log/log.h"
#include "kernel/workload/capture.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/stack.h"
#include "kernel/workload/loading.h"

struct program {
    const struct file *file;
    struct elf elf;
    struct executable executable;
    int argc;
    char **argv;
    struct space space;
    struct unknown_calls unknown_calls;
    struct process process;
};

static const struct restorable stack = {.start = USER_STACK_TOP - USER_STACK_SIZE,
                                        .size = USER_STACK_SIZE};

static bool map_segment(const struct program *program, const struct elf_segment *segment)
{
    uint64_t start = segment->vaddr + program->executable.bias, lead = start % PAGE_SIZE;
    unsigned protection = PROT_READ | (segment->flags & PF_W ? PROT_WRITE : 0) |
                          (segment->flags & PF_X ? PROT_EXEC : 0);

    return space_map(start - lead, align_up(lead + segment->memsz, PAGE_SIZE), protection,
                     segment->filesz ? program->elf.data + segment->offset - lead : NULL,
                     segment->filesz ? lead + segment->filesz : 0);
}

static enum status prepare(struct workload *workload, struct thread *thread)
{
    struct program *program = workload->state;
    uint64_t heap = align_up(program->executable.end, PAGE_SIZE);

    program->process = (struct process){
        .file = program->file,
        .space = &program->space,
        .unknown_calls = &program->unknown_calls,
        .heap_start = heap,
        .heap_end = heap,
    };
    process_attach(thread, &program->process);
    space_reset(&program->space);
    for (size_t i = 0; i < program->elf.segment_count; i++) {
        const struct elf_segment *segment = &program->elf.segments[i];

        if (segment->type == PT_LOAD && segment->memsz && !map_segment(program, segment)) {
            process_detach();
            return log_out_of_memory("the program's code and data");
        }
    }
    descriptors_open_standard();
    capture_clear();
    restorable_restore(&stack);
    workload->arguments[0] = program->executable.entry;
    workload->arguments[1] =
        stack_build(&program->elf, &program->executable, program->argc, program->argv);
    return STATUS_OK;
}

/* What the program met here and would not have under Linux. */
static void note_differences(const struct process *process, const char *name, bool failed)
{
    if (process->read_clock)
        log_note("%s read the clock, which is simulated: times that it prints mean nothing", name);
    if (process->space->ran_out)
        log_note("%s was refused memory beyond its %'lu MiB, where untouched pages count too: "
                 "--memory gives it more",
                 name, process->space->capacity / MIB);
    if (failed && *process->missing_file)
        log_note("%s looked for '%s', which is not here: give it with --file", name,
                 process->missing_file);
}

static enum status conclude(struct workload *workload, struct thread *thread, bool first,
                            bool finished)
{
    const struct process *process = thread->process;
    bool failed = !finished || process->status != STATUS_OK;
    bool is_news = first || (failed && workload->verdict == STATUS_OK);

    process_detach();
    if (is_news) {
        capture_report();
        note_differences(process, workload->name, failed);
    }
    unknown_calls_report(process->unknown_calls, workload->name);
    if (process->status != STATUS_OK && (is_news || process->status != STATUS_FAILED))
        log_error(process->status, "%s %s", workload->name, process->ending);
    return process->status;
}

static bool allocate(struct workload *workload, struct program *program)
{
    const struct executable *executable = &program->executable;
    struct object code = {
        .start = executable->code_start,
        .end = executable->code_end,
        .bias = executable->bias,
        .user = true,
    };

    return loading_describe(workload, &program->elf, code, NULL, NULL) &&
           restorable_map(&stack, MAP_USER | (executable->executable_stack ? MAP_EXECUTE : 0)) &&
           capture_create() && space_create(&program->space);
}

static enum status load(struct workload *workload, const struct file *file, int argc, char **argv)
{
    struct program *program = SCRATCH_ARRAY(struct program, 1);
    struct problem problem;

    if (!program)
        return log_out_of_memory("the program");
    program->file = file;
    program->argc = argc;
    program->argv = argv;
    if (!elf_open(&program->elf, file->data, file->size, &problem) ||
        !executable_read(&program->executable, &program->elf, &problem))
        return loading_refuse(file, &problem);
    if (!allocate(workload, program))
        return log_out_of_memory("the program's stack and heap");
    workload->entry = (uint64_t)process_enter;
    workload->user_mode = true;
    workload->user_stack = (struct memory_range){stack.start, USER_STACK_TOP};
    workload->state = program;
    workload->prepare = prepare;
    workload->conclude = conclude;
    return STATUS_OK;
}

static bool recognises(const char *name, const struct file *file)
{
    (void)name;
    return elf_has_magic(file->data, file->size) && !elf_is_relocatable(file->data, file->size);
}

WORKLOAD_FORM(program, recognises, load);
