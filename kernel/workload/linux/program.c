/* Static Linux executables as workloads: each run is a new process, in ring 3. */
#include "kernel/log/log.h"
#include "kernel/workload/capture.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/space.h"
#include "kernel/workload/linux/stack.h"
#include "kernel/workload/loading.h"

struct program {
    const struct file *file;
    struct elf elf;
    struct executable executable;
    int argc;
    char **argv;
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

static enum status prepare(struct workload *workload)
{
    const struct program *program = workload->state;
    uint64_t heap = align_up(program->executable.end, PAGE_SIZE);

    space_reset();
    for (size_t i = 0; i < program->elf.segment_count; i++) {
        const struct elf_segment *segment = &program->elf.segments[i];

        if (segment->type == PT_LOAD && segment->memsz && !map_segment(program, segment))
            return log_out_of_memory("the program's code and data");
    }
    process = (struct process){.file = program->file, .heap_start = heap, .heap_end = heap};
    descriptors_reset();
    capture_clear();
    restorable_restore(&stack);
    workload->arguments[0] = program->executable.entry;
    workload->arguments[1] =
        stack_build(&program->elf, &program->executable, program->argc, program->argv);
    process_allow_calls(true);
    return STATUS_OK;
}

/* What the program met here and would not have under Linux. */
static void report_differences(const char *name, bool failed)
{
    if (process.read_clock)
        log_note("%s read the clock, which is simulated: times that it prints mean nothing", name);
    if (space_ran_out())
        log_note("%s was refused memory beyond its %'lu MiB, where untouched pages count too: "
                 "--memory gives it more",
                 name, space_capacity() / MIB);
    if (failed && *process.missing_file)
        log_note("%s looked for '%s', which is not here: give it with --file", name,
                 process.missing_file);
}

static enum status conclude(struct workload *workload, bool first, bool finished)
{
    bool failed = !finished || process.status != STATUS_OK;
    bool is_news = first || (failed && workload->verdict == STATUS_OK);

    process_allow_calls(false);
    if (is_news) {
        capture_report();
        report_differences(workload->name, failed);
    }
    unknown_calls_report(workload->name);
    if (process.status != STATUS_OK && (is_news || process.status != STATUS_FAILED))
        log_error(process.status, "%s %s", workload->name, process.ending);
    return process.status;
}

static bool allocate(struct workload *workload, const struct program *program)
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
           capture_create() && space_create();
}

static enum status load(struct workload *workload, const struct file *file, int argc, char **argv)
{
    struct program *program = SCRATCH_ARRAY(struct program, 1);
    struct problem problem;

    if (!program)
        return log_out_of_memory("the program");
    *program = (struct program){.file = file, .argc = argc, .argv = argv};
    if (!elf_open(&program->elf, file->data, file->size, &problem) ||
        !executable_read(&program->executable, &program->elf, &problem))
        return loading_refuse(file, &problem);
    if (!allocate(workload, program))
        return log_out_of_memory("the program's stack and heap");
    unknown_calls_clear();
    workload->entry = (uint64_t)process_enter;
    workload->user_mode = true;
    workload->stack_bottom = stack.start;
    workload->stack_top = USER_STACK_TOP;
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
