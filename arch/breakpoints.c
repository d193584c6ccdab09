#include "arch/breakpoints.h"

#include "arch/guard.h"
#include "arch/x86.h"

/* DR7's condition and length fields stay 0, which means execution. */
#define DR7_ENABLE(index) BIT(2 * (index))
#define DR6_NO_CAUSE      UINT64_C(0xffff0ff0)

static void disable_all(void *unused)
{
    (void)unused;
    write_dr7(0);
}

/* The write faults if a workload has set DR7's general-detect bit, and the fault clears that. */
void breakpoints_clear(void)
{
    if (!guard_call(disable_all, NULL, NULL))
        disable_all(NULL);
    cpu_current()->breakpoints = NULL;
}

void breakpoints_set(struct breakpoints *breakpoints)
{
    uint64_t enabled = 0;

    breakpoints_clear();
    if (!traps_are_loaded()) {
        breakpoints->cut_short = true;
        return;
    }
    write_dr0(breakpoints->addresses[0]);
    write_dr1(breakpoints->addresses[1]);
    write_dr2(breakpoints->addresses[2]);
    write_dr3(breakpoints->addresses[3]);
    for (unsigned i = 0; i < breakpoints->count; i++)
        enabled |= DR7_ENABLE(i);
    cpu_current()->breakpoints = breakpoints;
    write_dr7(enabled);
}

bool breakpoints_take(struct trap_frame *frame)
{
    struct breakpoints *breakpoints = cpu_current()->breakpoints;

    if (frame->vector != VECTOR_DEBUG || !breakpoints)
        return false;
    for (unsigned i = 0; i < breakpoints->count; i++) {
        if (breakpoints->addresses[i] != frame->at.rip)
            continue;
        if (!breakpoints->hit(breakpoints->state, frame)) {
            disable_all(NULL);
            breakpoints->cut_short = true;
        }
        write_dr6(DR6_NO_CAUSE);
        frame->at.rflags |= RFLAGS_RF;
        return true;
    }
    return false;
}
