#include "kernel/workload/thread.h"

#include "arch/guard.h"
#include "kernel/workload/watchdog.h"

#define STACK_SIZE (2 * MIB)

_Static_assert(offsetof(struct thread, user_rsp) == 16, "thread.inc has the same offsets");

/* Both are shared with thread_entry.asm. */
struct thread *thread_of_cpu[MAX_CPUS];
uint64_t call_workload(uint64_t first, uint64_t second, uint64_t entry, uint64_t stack_top,
                       struct thread *thread);

bool thread_map_stack(struct memory_range *stack)
{
    stack->start = paging_map_stack(STACK_SIZE);
    stack->end = stack->start + STACK_SIZE;
    return stack->start;
}

static void enter(void *argument)
{
    struct thread *thread = thread_of_cpu[cpu_current()->index];
    struct call *call = argument;

    if (call->limit_us)
        watchdog_start(call->limit_us);
    call->result = call_workload(call->arguments[0], call->arguments[1], call->entry,
                                 thread->stack.end, thread);
    if (call->limit_us)
        watchdog_stop();
}

bool thread_call(struct thread *thread, struct call *call)
{
    thread_of_cpu[cpu_current()->index] = thread;
    bool finished = guard_call(enter, call, &call->fault);

    if (!finished && call->limit_us)
        watchdog_stop();
    return finished;
}
