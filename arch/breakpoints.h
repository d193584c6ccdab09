/* Breakpoints in the debug registers: they change no code, and fire only where an instruction
 * starts. */
#ifndef ARCH_BREAKPOINTS_H
#define ARCH_BREAKPOINTS_H

#include "arch/traps.h"

#define MAX_BREAKPOINTS 4

struct breakpoints {
    unsigned count;
    uint64_t addresses[MAX_BREAKPOINTS];
    /* Called before the instruction runs. False turns that breakpoint off. */
    bool (*hit)(void *state, const struct trap_frame *frame);
    void *state;
};

/* On the calling CPU. `breakpoints` must last until they are cleared. */
void breakpoints_set(struct breakpoints *breakpoints);
void breakpoints_clear(void);

/* For the trap handler: whether this exception was one of them, and is dealt with. */
bool breakpoints_take(struct trap_frame *frame);

#endif
