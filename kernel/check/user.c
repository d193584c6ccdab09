#include "kernel/check/user.h"

#include "arch/guard.h"
#include "arch/paging.h"
#include "arch/x86.h"
#include "lib/libc.h"

#define USER_CODE  UINT64_C(0x400000)
#define USER_STACK (USER_CODE + PAGE_SIZE)

static uint64_t *stack;

bool user_work_prepare(void)
{
    void *code = paging_map_new(USER_CODE, PAGE_SIZE, MAP_USER | MAP_EXECUTE);

    stack = paging_map_new(USER_STACK, PAGE_SIZE, MAP_USER);
    if (code)
        memcpy(code, work_user_start, work_user_end - work_user_start);
    return code && stack;
}

static void enter(void *routine)
{
    enter_user_mode(USER_CODE + ((const char *)routine - work_user_start), USER_STACK,
                    RFLAGS_FIXED);
}

static struct trap_frame visit(const char *routine, uint64_t argument)
{
    struct fault fault;

    *stack = argument;
    guard_call(enter, (void *)routine, &fault);
    return fault.frame;
}

void user_work_loop(uint64_t amount)
{
    /* A loop that did not finish says nothing about the PMU, so the check must end in an error. */
    if (visit(work_user_loop, amount).vector != VECTOR_BREAKPOINT)
        __builtin_trap();
}

unsigned user_work_rdpmc(uint32_t index, uint64_t *value)
{
    struct trap_frame frame = visit(work_user_rdpmc, index);

    *value = frame.rdx << 32 | frame.rax;
    return frame.vector == VECTOR_BREAKPOINT ? NO_EXCEPTION : frame.vector;
}
