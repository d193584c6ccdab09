#include "kernel/workload/thread.h"

#include "arch/guard.h"
#include "kernel/workload/watchdog.h"

uint64_t call_workload(uint64_t first, uint64_t second, uint64_t entry, uint64_t stack_top);

bool foreign_map_stack(void)
{
    return paging_map_new(FOREIGN_STACK_BOTTOM, FOREIGN_STACK_SIZE, MAP_WRITE);
}

static void enter(void *argument)
{
    struct foreign_call *call = argument;

    watchdog_start(call->limit_us);
    call->result =
        call_workload(call->arguments[0], call->arguments[1], call->entry, FOREIGN_STACK_TOP);
    watchdog_stop();
}

bool foreign_run(struct foreign_call *call)
{
    bool finished = guard_call(enter, call, &call->fault);

    if (!finished)
        watchdog_stop();
    return finished;
}
