#include "kernel/workload/linux/tasks/exec.h"

#include "arch/page_entry.h"
#include "kernel/probe/tally.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/path.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/stack.h"
#include "kernel/workload/linux/tasks/user.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

/* As in Linux: BINPRM_BUF_SIZE, and how many scripts may name one another. */
#define SCRIPT_LINE_SIZE 256
#define MOST_SCRIPTS     4

/* An ELF file to map. */
struct image {
    struct node *node;
    void *copy; /* of one that the run has written, in one piece */
    struct elf elf;
    struct executable layout;
};

void strings_insert(struct strings *strings, uint64_t index, const char *text)
{
    strings->list =
        pool_grow(strings->list, &strings->capacity, strings->count + 1, sizeof(char *));
    memmove(&strings->list[index + 1], &strings->list[index],
            (strings->count++ - index) * sizeof(char *));
    strings->list[index] = pool_copy_text(text);
}

static void strings_release(struct strings *strings)
{
    for (uint64_t i = 0; i < strings->count; i++)
        pool_give_back(strings->list[i], strlen(strings->list[i]) + 1);
    pool_give_back(strings->list, strings->capacity * sizeof(char *));
}

void exec_release(struct exec *exec)
{
    strings_release(&exec->arguments);
    strings_release(&exec->environment);
}

static int64_t check_file(struct node *node, struct problem *problem)
{
    if (node_type(node) != NODE_FILE || !node_permits(node, MAY_EXECUTE)) {
        problem_set(problem, "it is not an executable file: `chmod +x` makes it one");
        return -EACCES;
    }
    problem_set(problem, "it cannot be read");
    return content_load(node);
}

/* `role` is what the file is to the program. */
static int64_t find_helper(const char *path, const char *role, struct node **node,
                           struct problem *problem)
{
    int64_t error = path_find(current->process->folder, path, true, node);

    if (!error && !(error = check_file(*node, problem)))
        return 0;
    problem_set(problem, "its %s '%.100s' %s", role, path,
                view_is_sealed() ? "is not among the files that it was given"
                : strchr(path, '\r')
                    ? "ends in a carriage return: save the script with LF line ends"
                : error == -ENOENT ? "does not exist"
                                   : "cannot be run");
    return error;
}

static char *skip(char *text, bool blanks)
{
    while (*text && (*text == ' ' || *text == '\t') == blanks)
        text++;
    return text;
}

/* "#!INTERPRETER ARGUMENT", where the argument is the whole rest of the line. */
static int64_t turn_to_interpreter(struct exec *exec, char *line, const char **script_path)
{
    char *end = strchr(line, '\n') ? strchr(line, '\n') : line + strlen(line);

    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    *end = '\0';

    char *interpreter = skip(line + strlen("#!"), true), *name_end = skip(interpreter, false);
    const char *argument = skip(name_end, true);

    *name_end = '\0';
    if (!*interpreter) {
        problem_set(&exec->problem, "its #! line names no interpreter");
        return -ENOEXEC;
    }
    exec->arguments.list[0] = pool_copy_text(*script_path);
    if (*argument)
        strings_insert(&exec->arguments, 0, argument);
    strings_insert(&exec->arguments, 0, interpreter);
    *script_path = exec->arguments.list[0];
    return find_helper(interpreter, "interpreter", &exec->file, &exec->problem);
}

static int64_t follow_scripts(struct exec *exec)
{
    const char *path = exec->path;
    int64_t error = check_file(exec->file, &exec->problem);

    for (unsigned scripts = 0; !error; scripts++) {
        char line[SCRIPT_LINE_SIZE] = "";

        content_read(exec->file, 0, line, sizeof(line) - 1);
        if (!after_prefix(line, "#!"))
            break;
        problem_set(&exec->problem, "its interpreters are scripts, more than %d deep",
                    MOST_SCRIPTS);
        error = scripts > MOST_SCRIPTS ? -ELOOP : turn_to_interpreter(exec, line, &path);
    }
    return error;
}

static bool open_image(struct image *image, struct problem *problem)
{
    const struct node *node = image->node;
    const void *bytes = node->content.original;

    if (!content_is_original(node)) {
        bytes = image->copy = pool_take(node->size);
        content_read(node, 0, image->copy, node->size);
    }
    if (!elf_has_magic(bytes, node->size))
        return problem_set(problem, "it is neither an ELF file nor a script that starts with #!");
    return elf_open(&image->elf, bytes, node->size, problem);
}

static int64_t read_images(struct image *program, struct image *loader, struct problem *problem)
{
    if (!open_image(program, problem) || !executable_read(&program->layout, &program->elf, problem))
        return -ENOEXEC;
    if (!program->layout.loader)
        return 0;
    int64_t error = find_helper(program->layout.loader, "dynamic loader", &loader->node, problem);

    if (error)
        return error;
    if (open_image(loader, problem) &&
        executable_read_loader(&loader->layout, &loader->elf, problem))
        return 0;
    problem_set(problem, "its dynamic loader '%.100s' is damaged", program->layout.loader);
    return -ELIBBAD;
}

static void map_segment(struct space *space, const struct image *image,
                        const struct elf_segment *segment)
{
    uint64_t start = segment->vaddr + image->layout.bias, file_end = start + segment->filesz;
    struct mapping mapping = {
        .start = align_down(start, PAGE_SIZE),
        .end = align_up(start + segment->memsz, PAGE_SIZE),
        .protection = PROT_READ | (segment->flags & PF_W ? PROT_WRITE : 0) |
                      (segment->flags & PF_X ? PROT_EXEC : 0),
        .may_write = true,
    };
    uint64_t zeros = segment->memsz > segment->filesz ? -file_end % PAGE_SIZE : 0;

    space_map(space, mapping);
    if (!segment->filesz)
        return;
    mapping.end = align_up(file_end, PAGE_SIZE);
    mapping.node = image->node;
    mapping.offset = segment->offset - start % PAGE_SIZE;
    space_map(space, mapping);
    if (zeros) {
        space_protect(space, mapping.end - PAGE_SIZE, PAGE_SIZE, PROT_WRITE);
        memset((void *)file_end, 0, user_usable_size(file_end, zeros, PROT_WRITE));
        space_protect(space, mapping.end - PAGE_SIZE, PAGE_SIZE, mapping.protection);
    }
}

static void map_image(struct space *space, const struct image *image)
{
    for (size_t i = 0; i < image->elf.segment_count; i++)
        if (image->elf.segments[i].type == PT_LOAD && image->elf.segments[i].memsz)
            map_segment(space, image, &image->elf.segments[i]);
}

static void drop_old_program(struct process *process)
{
    struct space *old = process->space;

    if (this_thread->tally)
        tally_forget_task(this_thread->tally);
    process_release_vfork();
    process_end_other_tasks();
    descriptors_close_on_exec(&process->descriptors);
    signal_forget_handlers(process);
    current->signals.stack = current->signals.stack_size = 0;
    for (struct process_timer *each = process->timers; each < process->timers + PROCESS_TIMERS;
         each++) {
        if (each->exists)
            timer_set(&each->timer, NEVER);
        each->exists = false;
    }
    process->space = space_create();
    page_root_load(process->space->root);
    space_release(old);
}

static void start_program(const struct exec *exec, const struct image *program,
                          const struct image *loader)
{
    struct task *task = current;
    struct process *process = task->process;

    drop_old_program(process);
    map_image(process->space, program);
    map_image(process->space, loader);
    process->space->heap_start = process->space->heap_end =
        align_up(program->layout.end, PAGE_SIZE);
    process->executable = program->node;
    task->id = process->id;
    task->id_address_to_clear = task->robust_list = 0;
    format(task->name, sizeof(task->name), "%s", after_last(exec->path, "/"));
    task->registers = (struct trap_frame){
        .at.rip = (loader->node ? loader : program)->layout.entry,
        .at.rsp = stack_build(exec, &program->elf, &program->layout, loader->layout.bias),
    };
    task_set_bases(0, 0);
    cpu_reset_vector_state();
}

int64_t exec_start(struct exec *exec)
{
    if (!exec->arguments.count)
        strings_insert(&exec->arguments, 0, "");
    int64_t error = follow_scripts(exec);
    struct image program = {.node = exec->file}, loader = {0};

    if (!error && !(error = read_images(&program, &loader, &exec->problem)))
        start_program(exec, &program, &loader);
    if (program.copy)
        pool_give_back(program.copy, program.node->size);
    if (loader.copy)
        pool_give_back(loader.copy, loader.node->size);
    return error;
}
