/*
 * The measuring window: generated code of the form START, body, STOP, where START and STOP come
 * from the library and are specialised to the counters of one pass.
 */
#ifndef KERNEL_MEASURE_WINDOW_H
#define KERNEL_MEASURE_WINDOW_H

#include "arch/breakpoints.h"
#include "kernel/log/status.h"
#include "kernel/measure/noise.h"
#include "kernel/measure/plan.h"
#include "kernel/workload/thread.h"

/* The room that a window's own code takes. */
#define WINDOW_FRAME_SIZE (2 * PMU_WINDOW_CODE_SIZE + 64)

/* Code is written from the start of one buffer, and so replaces what was there. */
struct window {
    struct pmu *pmu;
    struct thread *thread;
    struct window *teammate;       /* that of the thread's */
    const struct plan *plan;       /* for its side events */
    const struct pmu_pass *passes; /* for measure(): all that it is to count */
    const struct pmu_pass *pass;
    uint8_t *code, *next; /* where the first and the next byte go */
    struct pmu_window *snapshots;
    enum pmu_result result; /* of the latest window_run() */
    bool is_paused;         /* by the workload */
    uint64_t paused_ticks;
    struct disturbance disturbance; /* of the latest counted call */

    /* For runs that are not measured. */
    struct breakpoints *breakpoints; /* to set during each run, or NULL */
    uint32_t control_msr; /* unless 0, code that is built reads this MSR just before STOP */
    uint64_t control_at_stop;
};

/* Maps room for a body of `body_size` bytes, for the rest of the command. False: out of memory. */
bool window_create(struct window *window, struct pmu *pmu, struct thread *thread,
                   uint64_t body_size);

/* The pieces, for a caller with a body of its own; it sees to it that they fit. */
void window_begin(struct window *window, const struct pmu_pass *pass);
void window_emit(struct window *window, const void *code, size_t size);
void window_emit_start(struct window *window);
void window_emit_stop(struct window *window);
void window_finish(struct window *window);

/* A whole window whose body is a direct call of `entry`, with the arguments of the run's call. */
void window_around_call(struct window *window, const struct pmu_pass *pass, uint64_t entry);

/* Programs the counters, runs the window in place of `call->entry`, and reads them. Returns what
 * thread_call() did; after true, window_status() reports a CPU that refused the counters. */
bool window_run(struct window *window, struct call *call, struct noise *noise,
                struct pmu_counts *counts);
enum status window_status(const struct window *window);

/* Runs the window of window_around_call() with no arguments and no limit. Errors are reported. */
enum status window_run_own_code(struct window *window, struct noise *noise,
                                struct pmu_counts *counts);

/* Empties the caches and predictors of all but what the window itself needs. It replaces the
 * window's code. Errors are reported. */
enum status window_cool(struct window *window, const struct pmu_pass *pass);

#endif
