/*
 * What one CPU needs to call code that may do anything wrong. The code runs on a stack of its own
 * with unmapped pages on both sides, may leave any register wrecked, and is stopped by a fault or
 * by the time limit.
 */
#ifndef KERNEL_WORKLOAD_THREAD_H
#define KERNEL_WORKLOAD_THREAD_H

#include "arch/cpu_state.h"
#include "arch/paging.h"
#include "arch/traps.h"

/* A counter of ring 3's instructions that runs all the time. */
struct work_counter {
    uint32_t msr;
    uint64_t mask;
};

/* thread.inc has the offsets of the first three. */
struct thread {
    uint64_t caller_rsp;              /* the image's own, during a call */
    uint64_t kernel_rsp, user_rsp;    /* on either side of a Linux program's system call */
    struct task *task;                /* of that program, during a run */
    uint64_t address_tag;             /* what samples add to the addresses of that task's code */
    struct work_counter work_counter; /* for its --clock work */
    struct memory_range stack;
    uint64_t limit_us;          /* on each call of the user's code; 0 for none */
    struct cpu_state cpu_state; /* what each run of ring-0 code starts from */
};

/* Called just before the code and just after its return, inside the time limit. */
struct call_sampler {
    void (*start)(void *state);
    void (*stop)(void *state);
    void *state;
};

struct call {
    uint64_t entry;
    uint64_t arguments[2]; /* RDI and RSI */
    uint64_t limit_us;
    const struct call_sampler *sampler; /* or NULL */
    uint64_t result;                    /* RAX */
    struct fault fault;                 /* vector NMI means that the limit ran out */
};

/* Maps a new stack, for the rest of the command. False: out of memory. */
bool thread_map_stack(struct memory_range *stack);

/* The code starts with the caller's interrupt flag and RBP zero. False: see `call->fault`. */
bool thread_call(struct thread *thread, struct call *call);

/* Code that has lost its return address may jump here instead, on the calling CPU. */
uint64_t thread_return_address(void);

#endif
