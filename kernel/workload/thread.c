#include "kernel/workload/thread.h"

#include "arch/guard.h"
#include "kernel/workload/team.h"
#include "kernel/workload/watchdog.h"

#define STACK_SIZE (2 * MIB)

_Static_assert(offsetof(struct thread, user_rip) == 24 && MAX_CPUS == 1024,
               "thread.inc has the same numbers");

struct call_site {
    uint8_t call[2], after_call[14];
};

/* These are shared with thread_entry.asm. */
struct thread *thread_of_cpu[MAX_CPUS];
extern const struct call_site call_sites[MAX_CPUS];
uint64_t call_workload(uint64_t first, uint64_t second, uint64_t entry, uint64_t stack_top,
                       struct thread *thread, const struct call_site *site);

void thread_create(struct thread *thread, struct memory_range stack)
{
    thread->stack = stack;
    thread->self = thread->lead = thread;
    thread->cpu = cpu_current()->index;
    thread->team_size = 1;
}

struct thread *thread_current(void)
{
    return thread_of_cpu[cpu_current()->index];
}

void thread_make_current(struct thread *thread)
{
    thread_of_cpu[thread->cpu] = thread;
}

bool thread_map_stack(struct memory_range *stack, enum page_size pages)
{
    stack->start = paging_map_stack(STACK_SIZE, page_size_flag(pages, PAGES_SMALL));
    stack->end = stack->start + STACK_SIZE;
    return stack->start;
}

uint64_t thread_return_address(const struct thread *thread)
{
    return (uint64_t)call_sites[thread->cpu].after_call;
}

static void enter(void *argument)
{
    struct cpu *cpu = cpu_current();
    struct thread *thread = thread_of_cpu[cpu->index];
    struct call *call = argument;

    if (call->limit_us)
        watchdog_start(call->limit_us, call->sampler != NULL);
    if (call->is_with_team)
        team_begin_call(thread);
    if (call->sampler)
        call->sampler->start(call->sampler->state);
    call->result = call_workload(call->arguments[0], call->arguments[1], call->entry,
                                 thread->stack.end, thread, &call_sites[cpu->index]);
    /* All of the image finds its CPU by GDTR. */
    if (cpu_current() != cpu)
        cpu_load_descriptors(cpu);
    if (call->sampler)
        call->sampler->stop(call->sampler->state);
    if (call->limit_us)
        watchdog_stop();
}

bool thread_call(struct thread *thread, struct call *call)
{
    thread_make_current(thread);
    bool finished = guard_call(enter, call, &call->fault);

    team_end_call(thread);
    if (!finished && call->limit_us)
        watchdog_stop();
    return finished;
}
