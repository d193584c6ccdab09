#include "arch/breakpoints.h"

#include "arch/x86.h"

/* DR7's condition and length fields stay 0, which means execution. */
#define DR7_ENABLE(index) BIT(2 * (index))
#define DR6_NO_CAUSE      UINT64_C(0xffff0ff0)

void breakpoints_set(struct breakpoints *breakpoints)
{
    uint64_t enabled = 0;

    write_dr0(breakpoints->addresses[0]);
    write_dr1(breakpoints->addresses[1]);
    write_dr2(breakpoints->addresses[2]);
    write_dr3(breakpoints->addresses[3]);
    for (unsigned i = 0; i < breakpoints->count; i++)
        enabled |= DR7_ENABLE(i);
    cpu_current()->breakpoints = breakpoints;
    write_dr7(enabled);
}

void breakpoints_clear(void)
{
    write_dr7(0);
    cpu_current()->breakpoints = NULL;
}

bool breakpoints_take(struct trap_frame *frame)
{
    const struct breakpoints *breakpoints = cpu_current()->breakpoints;

    if (frame->vector != VECTOR_DEBUG || !breakpoints)
        return false;
    for (unsigned i = 0; i < breakpoints->count; i++) {
        if (breakpoints->addresses[i] != frame->at.rip)
            continue;
        if (!breakpoints->hit(breakpoints->state, frame))
            write_dr7(read_dr7() & ~DR7_ENABLE(i));
        write_dr6(DR6_NO_CAUSE);
        frame->at.rflags |= RFLAGS_RF;
        return true;
    }
    return false;
}
