/*
 * Calling code that may do anything wrong. It runs on a stack of its own with unmapped pages on
 * both sides, may leave any register wrecked, and is stopped by a fault or by the time limit.
 */
#ifndef KERNEL_WORKLOAD_THREAD_H
#define KERNEL_WORKLOAD_THREAD_H

#include "arch/paging.h"
#include "arch/traps.h"

#define FOREIGN_STACK_SIZE   (2 * MIB)
#define FOREIGN_STACK_TOP    (GENERATED_BASE + 768 * MIB)
#define FOREIGN_STACK_BOTTOM (FOREIGN_STACK_TOP - FOREIGN_STACK_SIZE)

struct foreign_call {
    uint64_t entry;
    uint64_t arguments[2]; /* RDI and RSI */
    uint64_t limit_us;     /* 0 for none */
    uint64_t result;       /* RAX */
    struct fault fault;    /* vector NMI means that the limit ran out */
};

/* Maps the stack, for the rest of the command. False: out of memory. */
bool foreign_map_stack(void);

/* The code starts with the caller's interrupt flag and RBP zero. False: see `call->fault`. */
bool foreign_run(struct foreign_call *call);

/* Code that has lost its return address may jump here instead. */
extern const char foreign_return[];

#endif
