/*
 * Single counters that are allocated, started and read one by one, for a kernel with tasks.
 *
 * A counter belongs to a CPU (it counts whatever runs there) or to a task (it counts while that
 * task is switched in). Each CPU has a bank that keeps track of them. While a bank has a counter
 * running, passes cannot be programmed on that CPU, and the other way round: PMU_ERROR_BUSY.
 *
 * The library takes no locks. The caller sees to three things:
 *   - `bank` is the calling CPU's, and the call is not preempted. Only the PMI handler may
 *     interrupt it with other calls: pmu_bank_interrupt() and pmu_counter_pause(), with no lock.
 *   - No two CPUs at once make calls for one task or its counters, switches and rotation included.
 *     A lock for each task is enough.
 *   - A counter, task or bank stays at its address while it is in use. A bank is in use, even
 *     if it is closed, while a counter that was allocated with it is.
 *
 * While a task is switched in, only that CPU can read, start, stop or release its counters, and so
 * it is with a CPU's own started counter. Elsewhere a call changes nothing, and returns
 * PMU_ERROR_WRONG_CPU if it has a result. A zeroed bank gives PMU_ERROR_UNUSABLE.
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
    unsigned slot; /* where it counts, or last did; allocations and switches move a task's */
    bool started;
    bool paused;
    /* These two are as of the last stop, pause or switch out. */
    uint64_t overflows; /* periods that pmu_bank_interrupt() reported */
    uint64_t skipped;   /* periods that it did not, as the interrupt came too late */
    /* ---- */
    bool multiplexed;
    bool running;                /* it has its slot now */
    bool invalid;                /* see PMU_VALUE_INVALID */
    unsigned reserved_slot;      /* in `bank`, and among the counters of its task */
    uint32_t opening;            /* `bank`'s, when the slot was reserved */
    struct pmu_bank *bank;       /* where it was allocated */
    struct pmu_bank *enabled_on; /* where its time_enabled is growing, or NULL */
    struct pmu_task *task;
    struct pmu_counter *next;
    enum pmu_core core; /* that `event` was made for */
    uint64_t count, last_reading;
    uint64_t written; /* the part of `count` that pmu_counter_write() set */
    uint64_t time_enabled, time_running, timed_until;
    uint64_t period, left;
    uint64_t slot_overflows; /* the slot's `overflows` when this counter took it */
    struct pmu_event event;
};

/* A zeroed task has no counters and no RDPMC. */
struct pmu_task {
    bool user_rdpmc; /* grant RDPMC, which reads any counter, from the next switch in */
    /* ---- */
    struct pmu_counter *first;
    struct pmu_counter *next_turn; /* the multiplexed counter that gets the first free slot */
    struct pmu_bank *bank;         /* where it is switched in, or NULL */
    bool switch_failed;            /* so it may be running, unknown to any bank */
};

/* Callers may read `loaded`, and the sampler's `interrupts`, `late` and `not_ours`. */
struct pmu_bank {
    struct pmu_counter *loaded[PMU_MAX_COUNTERS]; /* what is counting on each slot */
    struct pmu_sampler sampler;
    /* ---- */
    struct pmu_task *current;
    uint32_t own;                             /* slots allocated to this CPU's own counters */
    uint32_t task_slots;                      /* slots on which the current task is counting */
    uint32_t task_counters[PMU_MAX_COUNTERS]; /* how many tasks have reserved each slot */
    uint64_t writable;  /* the bits of a count that any slot keeps as they are written */
    uint64_t read_at;   /* when pmu_task_rotate() last read every counter */
    bool has_waiting;   /* a multiplexed counter of the current task has no slot */
    bool granted_rdpmc; /* to the current task */
    bool busy;          /* a call is under way, so the handler leaves its pause to that call */
    bool pause_pending;
    bool is_closed;
    uint32_t opening;                /* differs after each pmu_bank_open() */
    uint64_t closed_at, final_mperf; /* the clocks at the close */
};

/* Per-CPU set-up, after pmu_probe(). */
enum pmu_result pmu_bank_open(struct pmu_bank *bank, struct pmu *pmu);

/*
 * Switches the task out and stops the CPU's own counters, which any CPU can then read or release.
 * Follow it with pmu_restore(). A clock or a paused counter shows as `started` until the next call
 * on it, and is PMU_VALUE_INVALID if the bank is opened again before that. Opening it again also
 * frees every slot, so the start of an earlier counter may meet PMU_ERROR_BUSY. A start on the
 * closed bank takes the close back for each such clock or paused counter that no call has reached.
 */
void pmu_bank_close(struct pmu_bank *bank);

/*
 * The PMI entry, with the results of pmu_overflow(): bank->loaded[slot] is the counter of each slot
 * that it returns. A zeroed bank takes any interrupt.
 */
uint32_t pmu_bank_interrupt(struct pmu_bank *bank);

/* The time-stamp counter, which any number of counters may share, and none may write. */
void pmu_event_tsc(struct pmu_event *event);

/*
 * Allocates a stopped counter at 0, for `task` or, if that is NULL, for this CPU. With a `period`
 * it samples, and the period is clamped. To ask for one slot, leave only that in event->slots.
 * The counter is pinned: it has a slot whenever its task runs, or the switch in fails. To make
 * room, the task's other pinned counters may change slots, unless they are counting now or the task
 * has `user_rdpmc`. A CPU's own counters never move, so allocate those with the least choice first.
 *
 * PMU_ERROR_UNSUPPORTED: no such slot has every capability that the event and mode need, or the
 * event is one that needs a plan (paired, alone, or with a filter register), or is precise. With
 * PMU_MOST_PRECISE it is an ordinary event.
 * PMU_ERROR_BUSY: pinned counters have taken those that have. Different tasks can share a slot.
 */
enum pmu_result pmu_counter_allocate(struct pmu_bank *bank, struct pmu_counter *counter,
                                     struct pmu_task *task, const struct pmu_event *event,
                                     uint64_t period);

/*
 * The same for a counter that takes turns with its task's others on the slots that pinned counters
 * leave. It needs a task, cannot sample, and never meets PMU_ERROR_BUSY. Read it with
 * pmu_counter_read_value().
 */
enum pmu_result pmu_counter_allocate_multiplexed(struct pmu_bank *bank, struct pmu_counter *counter,
                                                 struct pmu_task *task,
                                                 const struct pmu_event *event);

/*
 * Stops a counter and frees its slot, if it is allocated. It can still be read. After
 * PMU_ERROR_WRONG_CPU, which the second form does not report, it is still in use.
 */
enum pmu_result pmu_counter_release_checked(struct pmu_bank *bank, struct pmu_counter *counter);
void pmu_counter_release(struct pmu_bank *bank, struct pmu_counter *counter);

/* Starting also resumes a paused counter. A CPU's own can be started only on that CPU. */
enum pmu_result pmu_counter_start(struct pmu_bank *bank, struct pmu_counter *counter);

/* A stopped counter keeps its value. The second form does not report PMU_ERROR_WRONG_CPU. */
enum pmu_result pmu_counter_stop_checked(struct pmu_bank *bank, struct pmu_counter *counter);
void pmu_counter_stop(struct pmu_bank *bank, struct pmu_counter *counter);

/*
 * Takes a started counter off its slot until pmu_counter_start(), through any switches, as for a
 * full sample buffer. Unlike a stop, it leaves time_enabled growing, so the count is then no longer
 * exact. The PMI handler may call it for any of bank->loaded; if the handler has interrupted a call
 * on this bank, the pause takes effect as that call returns. A clock cannot be paused.
 */
enum pmu_result pmu_counter_pause(struct pmu_bank *bank, struct pmu_counter *counter);

/*
 * Counting: the count. It is never scaled, and nothing tells if it is incomplete. It has 64 bits if
 * a read, a switch out or pmu_task_rotate() comes before its register goes all the way round.
 * Sampling: the events left until the next interrupt, never more than the period.
 * On the wrong CPU both are the value that was last saved.
 *
 * A CPU's clock, and any counter of pmu_event_tsc(): until its release, the calling CPU's clock
 * itself, which runs whether or not the counter is started. pmu_counter_read_value() gives the
 * ticks that it has counted. A task's ref-cycles counts as any event does, even on a clock.
 */
uint64_t pmu_counter_read(struct pmu_bank *bank, struct pmu_counter *counter);

/*
 * Even an exact count leaves out the middle of the PMI handler, where that stops all the counters
 * (overflow.h). The times include it.
 */
enum pmu_value_status {
    PMU_VALUE_NOT_COUNTED, /* it has never had a slot, or could not be read */
    PMU_VALUE_EXACT,       /* it had a slot all the time that it was enabled, but see above */
    PMU_VALUE_SCALED,      /* for part of that time, so `estimate` is only that */
    PMU_VALUE_INVALID,     /* a switch in or a register failed, or a reading was impossible */
};

/* The times are in ticks of the TSC, which need not agree between CPUs but in its rate. */
struct pmu_counter_value {
    enum pmu_value_status status;
    uint64_t count;        /* the events that it saw, even if it samples */
    uint64_t estimate;     /* count * time_enabled / time_running; a written value is not scaled */
    uint64_t time_enabled; /* while it was started, and its task switched in */
    uint64_t time_running; /* the part of that in which it had a slot */
};

/* The count, with how far it can be trusted. After an error `value` is all zeros. */
enum pmu_result pmu_counter_read_value(struct pmu_bank *bank, struct pmu_counter *counter,
                                       struct pmu_counter_value *value);

/*
 * Counting: sets the count, and starts its times and status afresh. A multiplexed counter can only
 * be set to 0. Sampling: sets the period and the events left.
 */
enum pmu_result pmu_counter_write(struct pmu_bank *bank, struct pmu_counter *counter,
                                  uint64_t value);

/*
 * Switching in finds slots for a task's started counters and grants or withdraws RDPMC; switching
 * out saves them and withdraws it. A pinned counter keeps its slot unless it is taken on this CPU.
 * With `user_rdpmc` it always does, so the task's index stays right, and RDPMC sees the count go on
 * where it left off, in its low 31 bits at least. On a hybrid's other kind of core, only the seven
 * default events can have a slot: any other waits, even if it is pinned, and so is not exact.
 *
 * PMU_ERROR_BUSY: the pinned counters do not all fit on this CPU.
 * PMU_ERROR_WRONG_CPU: the task is still switched in on another CPU, and stays so.
 * PMU_ERROR_ARGUMENT: another task was still in here. It is switched out, and is invalid too.
 * PMU_ERROR_UNSUPPORTED: `user_rdpmc` is set, and the table of operations has no set_user_rdpmc.
 *
 * After these, PMU_ERROR_UNUSABLE or PMU_ERROR_REJECTED, no task is switched in here, and no switch
 * out is needed. The task is taken to run all the same: its started counters are PMU_VALUE_INVALID,
 * as is any that is started or written before its next successful switch in.
 *
 * A null task, or the one that is switched in here, gives PMU_ERROR_ARGUMENT and changes nothing.
 */
enum pmu_result pmu_task_switch_in(struct pmu_bank *bank, struct pmu_task *task);
void pmu_task_switch_out(struct pmu_bank *bank);

/*
 * Gives the current task's waiting counters their turn, as each switch in also does. Call it from
 * the timer's tick, with or without a task. If none is waiting it touches no register, except to
 * read each counter some 64 times in a register's range of TSC ticks, so that no wrap is missed.
 */
enum pmu_result pmu_task_rotate(struct pmu_bank *bank);

/* Switches a task out if it is in, and releases its counters. Its memory can then be freed. */
enum pmu_result pmu_task_exit(struct pmu_bank *bank, struct pmu_task *task);

#endif
