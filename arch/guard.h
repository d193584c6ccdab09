/* Expected faults become values. */
#ifndef ARCH_GUARD_H
#define ARCH_GUARD_H

#include "arch/traps.h"

/*
 * Calls `function(argument)` and returns true. If that faults, at any depth and in any ring, it is
 * abandoned: `*fault` (which may be NULL) is filled and the call returns false, in ring 0 with the
 * caller's flags. Guards nest.
 */
bool guard_call(void (*function)(void *argument), void *argument, struct fault *fault);

/* For trap handlers: makes the return from `frame` end the innermost guard_call(), if any. */
bool guard_abandon(struct trap_frame *frame);

/* Continues at `rip` in ring 3 with the given flags and zeroed registers. The way back is a fault
 * under a guard, or a system call. */
_Noreturn void enter_user_mode(uint64_t rip, uint64_t rsp, uint64_t rflags);

/* False where the CPU raises an exception. */
bool msr_try_read(uint32_t msr, uint64_t *value);
bool msr_try_write(uint32_t msr, uint64_t value);

#endif
