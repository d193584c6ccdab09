/*
 * Single counters that are allocated, started and read one by one, for a kernel with tasks.
 *
 * A counter belongs to a CPU (it counts whatever runs there) or to a task (it counts while that
 * task is switched in). Each CPU has a bank that keeps track of them. While a bank has a counter
 * running, passes cannot be programmed on that CPU, and the other way round: PMU_ERROR_BUSY.
 *
 * The library takes no locks. Call these with preemption off, and on the CPU where the counter's
 * task is switched in, if it is; allocation and release also change the allocating CPU's bank.
 * Only pmu_bank_interrupt() may interrupt another call.
 */
#ifndef PMU_COUNTER_H
#define PMU_COUNTER_H

#include "sample.h"

enum pmu_capability {
    PMU_CAN_USER = 1 << 0,   /* count in user mode only */
    PMU_CAN_SYSTEM = 1 << 1, /* count in ring 0 only */
    PMU_CAN_EDGE = 1 << 2,
    PMU_CAN_INVERT = 1 << 3,
    PMU_CAN_THRESHOLD = 1 << 4,
    PMU_CAN_UNIT_MASK = 1 << 5,
    PMU_CAN_INTERRUPT = 1 << 6,
    PMU_CAN_WRITE = 1 << 7,
    PMU_CAN_RDPMC = 1 << 8,
};

struct pmu_description {
    const char *name;
    unsigned width;
    unsigned capabilities; /* enum pmu_capability */
    uint32_t rdpmc_index;  /* with PMU_CAN_RDPMC */
    bool usable;
};

/* Describes a slot. PMU_ERROR_ARGUMENT if this CPU has none of that number. */
enum pmu_result pmu_describe(const struct pmu_caps *caps, unsigned slot,
                             struct pmu_description *description);

/* Callers may read the members above the line. */
struct pmu_counter {
    unsigned slot;
    bool started;
    /* These two are as of the last stop or switch out. */
    uint64_t overflows; /* periods that pmu_bank_interrupt() reported */
    uint64_t skipped;   /* periods that it did not, as the interrupt came too late */
    /* ---- */
    struct pmu_bank *bank; /* where it was allocated */
    struct pmu_task *task;
    struct pmu_counter *next;
    struct pmu_event event;
    uint64_t period;
    uint64_t value, last_reading;
};

/* A zeroed task has no counters and no RDPMC. */
struct pmu_task {
    bool user_rdpmc; /* grant RDPMC, which reads any counter, from the next switch in */
    /* ---- */
    struct pmu_counter *first;
};

/* Callers may read `loaded`, and the sampler's `interrupts`, `late` and `not_ours`. */
struct pmu_bank {
    struct pmu_counter *loaded[PMU_MAX_COUNTERS]; /* what is counting on each slot */
    struct pmu_sampler sampler;
    /* ---- */
    struct pmu_task *current;
    uint32_t own;                             /* slots allocated to this CPU's own counters */
    uint32_t task_counters[PMU_MAX_COUNTERS]; /* how many tasks have a counter on each slot */
};

/* Per-CPU set-up, after pmu_probe(). */
enum pmu_result pmu_bank_open(struct pmu_bank *bank, struct pmu *pmu);

/* Switches the task out and stops every counter. Follow it with pmu_restore(). */
void pmu_bank_close(struct pmu_bank *bank);

/* The PMI entry, with the results of pmu_overflow(). A zeroed bank takes any interrupt. */
uint32_t pmu_bank_interrupt(struct pmu_bank *bank);

/* The time-stamp counter, which any number of counters may share, and none may write. */
void pmu_event_tsc(struct pmu_event *event);

/*
 * Allocates a stopped counter at 0, for `task` or, if that is NULL, for this CPU. With a `period`
 * it samples, and the period is clamped. To ask for one slot, leave only that in event->slots.
 *
 * PMU_ERROR_UNSUPPORTED: no such slot has every capability that the event and mode need, or the
 * event is one that needs a plan (paired, alone, or with a filter register).
 * PMU_ERROR_BUSY: those that have are taken. Different tasks can share a slot.
 */
enum pmu_result pmu_counter_allocate(struct pmu_bank *bank, struct pmu_counter *counter,
                                     struct pmu_task *task, const struct pmu_event *event,
                                     uint64_t period);

/* Stops a counter and frees its slot. */
void pmu_counter_release(struct pmu_bank *bank, struct pmu_counter *counter);

/* A stopped counter keeps its value. A clock runs regardless. */
enum pmu_result pmu_counter_start(struct pmu_bank *bank, struct pmu_counter *counter);
void pmu_counter_stop(struct pmu_bank *bank, struct pmu_counter *counter);

/*
 * Counting: the count, in 64 bits if it is read or switched out before its register wraps twice.
 * Sampling: the events left until the next interrupt, never more than the period.
 * A clock: its own value.
 */
uint64_t pmu_counter_read(struct pmu_bank *bank, struct pmu_counter *counter);

/* Sets the count or, when sampling, the period and the events left. */
enum pmu_result pmu_counter_write(struct pmu_bank *bank, struct pmu_counter *counter,
                                  uint64_t value);

/*
 * Switching in loads a task's started counters and grants or withdraws RDPMC; switching out saves
 * them and withdraws it. RDPMC sees a count go on where it left off, in its low 31 bits at least.
 * A task may move to another CPU of the same kind. If its slots are not free there, the switch
 * fails with PMU_ERROR_BUSY and nothing is loaded.
 */
enum pmu_result pmu_task_switch_in(struct pmu_bank *bank, struct pmu_task *task);
void pmu_task_switch_out(struct pmu_bank *bank);

#endif
