#include "kernel/workload/linux/tasks/stack.h"

#include "arch/x86.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/signal_frame.h"
#include "kernel/workload/linux/tasks/user.h"
#include "lib/libc.h"

#define RANDOM_SIZE     16
#define STACK_ALIGNMENT 16

/* It leaves a gap above the mappings. */
#define LARGEST_STACK (USER_STACK_TOP - USER_HIGHEST - MIB)

_Static_assert(MAX_ARGUMENT_BYTES < USER_STACK_SIZE / 2, "the arguments always fit");

static void map_stack(uint64_t start, uint64_t end, unsigned protection)
{
    space_map(current->process->space, (struct mapping){start, end, protection, .may_write = true});
}

void stack_grow_to_limit(void)
{
    const struct process *process = current->process;
    uint64_t size =
        align_down(min_u64(process->limits[RLIMIT_STACK].soft, LARGEST_STACK), PAGE_SIZE);
    const struct mapping *lowest = mappings_from(&process->space->mappings, USER_HIGHEST);

    if (process->limits[RLIMIT_STACK].soft > LARGEST_STACK)
        remark("raised its stack's limit, but can have only %lu MiB", LARGEST_STACK / MIB);
    if (lowest && lowest->start > USER_STACK_TOP - size)
        map_stack(USER_STACK_TOP - size, lowest->start, lowest->protection);
}

static uint64_t push(uint64_t *stack, const void *bytes, size_t size)
{
    *stack -= size;
    user_write(*stack, bytes, size);
    return *stack;
}

static uint64_t push_string(uint64_t *stack, const char *text)
{
    return push(stack, text, strlen(text) + 1);
}

static struct memory_range push_strings(uint64_t *stack, const struct strings *strings)
{
    uint64_t end = *stack;

    for (uint64_t i = strings->count; i-- > 0;)
        push_string(stack, strings->list[i]);
    return (struct memory_range){*stack, end};
}

/* To the strings of push_strings(), and a NULL after them. */
static void push_pointers(uint64_t *stack, const struct strings *strings, struct memory_range place)
{
    push(stack, &(uint64_t){0}, sizeof(uint64_t));
    for (uint64_t i = strings->count; i-- > 0;) {
        place.end -= strlen(strings->list[i]) + 1;
        push(stack, &place.end, sizeof(place.end));
    }
}

uint64_t stack_build(const struct exec *exec, const struct elf *elf,
                     const struct executable *executable, uint64_t loader_bias)
{
    struct process *process = current->process;
    const struct caller *caller = view_caller();
    uint8_t random_bytes[RANDOM_SIZE];

    map_stack(USER_STACK_TOP - USER_STACK_SIZE, USER_STACK_TOP,
              PROT_READ | PROT_WRITE | (executable->executable_stack ? PROT_EXEC : 0));
    stack_grow_to_limit();
    run_random(random_bytes, sizeof(random_bytes));

    uint64_t stack = USER_STACK_TOP - sizeof(uint64_t), name = push_string(&stack, exec->path);

    process->environment = push_strings(&stack, &exec->environment);
    process->arguments = push_strings(&stack, &exec->arguments);

    uint64_t platform = push_string(&stack, "x86_64");
    uint64_t random = push(&stack, random_bytes, sizeof(random_bytes));
    const uint64_t auxiliary[][2] = {
        {AT_MINSIGSTKSZ, signal_frame_size()},
        {AT_HWCAP, cpuid(1, 0).edx},
        {AT_PAGESZ, PAGE_SIZE},
        {AT_CLKTCK, CLOCK_TICKS},
        {AT_PHDR, executable->program_headers},
        {AT_PHENT, sizeof(struct elf_segment)},
        {AT_PHNUM, executable->program_headers ? elf->segment_count : 0},
        {AT_BASE, loader_bias},
        {AT_FLAGS, 0},
        {AT_ENTRY, executable->entry},
        {AT_UID, caller->user},
        {AT_EUID, caller->user},
        {AT_GID, caller->group},
        {AT_EGID, caller->group},
        {AT_SECURE, 0},
        {AT_RANDOM, random},
        {AT_HWCAP2, 0},
        {AT_EXECFN, name},
        {AT_PLATFORM, platform},
        {AT_NULL, 0},
    };
    uint64_t words_size = (exec->arguments.count + exec->environment.count + 3) * sizeof(uint64_t);
    uint64_t size = sizeof(auxiliary) + words_size;

    stack = align_down(stack - size, STACK_ALIGNMENT) + size;
    process->auxiliary = (struct memory_range){stack - sizeof(auxiliary), stack};
    push(&stack, auxiliary, sizeof(auxiliary));
    push_pointers(&stack, &exec->environment, process->environment);
    push_pointers(&stack, &exec->arguments, process->arguments);
    return push(&stack, &exec->arguments.count, sizeof(uint64_t));
}
