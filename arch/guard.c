#include "arch/guard.h"

#include "arch/x86.h"

struct guard {
    uint64_t saved_rsp;
    struct fault *fault;
};

bool guard_enter(void (*function)(void *argument), void *argument, uint64_t *saved_rsp);
extern const char guard_landing[];

bool guard_call(void (*function)(void *argument), void *argument, struct fault *fault)
{
    struct cpu *cpu = cpu_current();
    struct guard guard = {.fault = fault}, *outer = cpu->guard;

    cpu->guard = &guard;
    bool finished = guard_enter(function, argument, &guard.saved_rsp);

    cpu->guard = outer;
    return finished;
}

/* A handler that an NMI happens to meet is not the code that is being stopped. Only that code's
 * place is known then, and its registers are given as 0. */
static void describe(struct fault *fault, const struct trap_frame *frame)
{
    const struct interrupt_frame *outermost = traps_outermost_frame(&frame->at);

    *fault = (struct fault){*frame, read_cr2()};
    if (frame->vector == VECTOR_NMI && outermost != &frame->at)
        fault->frame = (struct trap_frame){.vector = VECTOR_NMI, .at = *outermost};
}

bool guard_abandon(struct trap_frame *frame)
{
    const struct guard *guard = cpu_current()->guard;

    /* An NMI can come before guard_enter() has saved the stack. */
    if (!guard || !guard->saved_rsp)
        return false;
    if (guard->fault)
        describe(guard->fault, frame);
    frame->at = (struct interrupt_frame){
        .rip = (uint64_t)guard_landing,
        .cs = SELECTOR_KERNEL_CODE,
        .rflags = RFLAGS_FIXED,
        .rsp = guard->saved_rsp,
        .ss = SELECTOR_KERNEL_DATA,
    };
    return true;
}

struct msr_access {
    uint32_t msr;
    uint64_t value;
};

static void read_msr(void *argument)
{
    struct msr_access *access = argument;

    access->value = rdmsr(access->msr);
}

static void write_msr(void *argument)
{
    const struct msr_access *access = argument;

    wrmsr(access->msr, access->value);
}

bool msr_try_read(uint32_t msr, uint64_t *value)
{
    struct msr_access access = {msr, 0};
    bool done = guard_call(read_msr, &access, NULL);

    *value = access.value;
    return done;
}

bool msr_try_write(uint32_t msr, uint64_t value)
{
    return guard_call(write_msr, &(struct msr_access){msr, value}, NULL);
}
