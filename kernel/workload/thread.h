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

/* What a Linux program keeps on each CPU. */
struct program_cpu {
    const struct page_root *root; /* with which it last went to ring 3 */
    _Atomic bool is_in_ring_3;
    bool is_uncounted; /* it has switched the meter off */
    bool is_idle, is_ticking, always_ticks;
    struct fault trap;            /* the latest exception or tick */
    uint32_t tsc_opcode;          /* of the instruction that is being stepped over, or 0 */
    uint64_t calls, tsc_readings; /* the second since the last call */
    uint64_t last_work;           /* the reading of the work counter */
};

/* What a program runs on one CPU. */
struct running_code {
    const void *task, *space;
    uint64_t tag; /* the thread's `address_tag` */
};

/* thread.inc has the offsets of the first four. */
struct thread {
    uint64_t caller_rsp;              /* the image's own, during a call */
    uint64_t kernel_rsp, user_rsp;    /* on either side of a Linux program's system call */
    uint64_t user_rip;                /* where that program last left ring 3, or 0 */
    struct task *task;                /* of that program, during a run */
    uint64_t address_tag;             /* what samples add to the addresses of that task's code */
    struct work_counter work_counter; /* for its --clock work */
    struct program_cpu program;
    struct tally *tally; /* in a run with probes, and otherwise NULL */
    /* During a measured call: stops and starts the counters or the samples. Otherwise NULL. */
    void (*switch_meter)(void *meter, bool on);
    /* While samples are taken: called before each return to ring 3. Otherwise NULL. */
    void (*follow_program)(void *meter, const struct running_code *next);
    void *meter;
    struct memory_range stack;
    uint64_t limit_us;          /* on each call of the user's code; 0 for none */
    struct cpu_state cpu_state; /* what each run of ring-0 code starts from */
    struct thread *self;        /* for code that has it in GS */
    unsigned cpu;

    /* See team.h. */
    struct thread *lead, *teammate; /* the second is the next, or NULL */
    unsigned index, team_size;
    bool has_arrived, was_stopped;
    struct fault fault; /* that stopped it */
    _Atomic bool is_calling;
    const struct guard *_Atomic stoppable_guard;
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
    struct thread *thread;              /* for a workload_meter: that of its CPU */
    bool is_with_team;
    uint64_t result;    /* RAX */
    struct fault fault; /* vector NMI means that the limit ran out */
};

/* For the calling CPU, in a team of its own. `thread` is zeroed. */
void thread_create(struct thread *thread, struct memory_range stack);

/* That which has made the latest call on the calling CPU, or has been made current. */
struct thread *thread_current(void);
void thread_make_current(struct thread *thread);

/* Maps a new stack, for the rest of the command. False: out of memory. */
bool thread_map_stack(struct memory_range *stack, enum page_size pages);

/* The code starts with the caller's interrupt flag and RBP zero. False: see `call->fault`. */
bool thread_call(struct thread *thread, struct call *call);

/* Code that has lost its return address may jump here instead, on the thread's CPU. */
uint64_t thread_return_address(const struct thread *thread);

#endif
