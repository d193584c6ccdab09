/* Breakpoints in the debug registers: they change no code, and fire only where an instruction
 * starts. */
#ifndef ARCH_BREAKPOINTS_H
#define ARCH_BREAKPOINTS_H

#include "arch/traps.h"

#define MAX_BREAKPOINTS 4

struct breakpoints {
    unsigned count;
    uint64_t addresses[MAX_BREAKPOINTS];
    /* Called before the instruction runs. False turns all of them off. */
    bool (*hit)(void *state, const struct trap_frame *frame);
    void *state;
    bool cut_short; /* by `hit`, or because the IDT was not the image's */
};

/* On the calling CPU. `breakpoints` must last until they are cleared. */
void breakpoints_set(struct breakpoints *breakpoints);
void breakpoints_clear(void);

/* For the trap handler: whether this exception was one of them, and is dealt with. */
bool breakpoints_take(struct trap_frame *frame);

#endif
