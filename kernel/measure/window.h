/*
 * The measuring window: generated code of the form START, body, STOP, where START and STOP come
 * from the library and are specialised to the counters of one pass.
 */
#ifndef KERNEL_MEASURE_WINDOW_H
#define KERNEL_MEASURE_WINDOW_H

#include "kernel/workload/thread.h"
#include "pmu/pmu.h"

/* The room that a window's own code takes, and the most that one may have for a body. */
#define WINDOW_FRAME_SIZE   (2 * PMU_WINDOW_CODE_SIZE + 64)
#define WINDOW_LARGEST_CODE (512 * MIB)

/* Code is written from the start of one buffer at GENERATED_BASE, and so replaces what was there.
 */
struct window {
    struct pmu *pmu;
    const struct pmu_pass *pass;
    uint8_t *next; /* where the next byte of code goes */
    struct pmu_window *readings;
    enum pmu_result result; /* of the latest window_run(), like `counts` */
    struct pmu_counts counts;
};

/* Maps `size` bytes for code, for the rest of the command. False: out of memory. */
bool window_map(struct window *window, uint64_t size);

/* The pieces, for a caller with a body of its own; it sees to it that they fit. */
void window_begin(struct window *window, struct pmu *pmu, const struct pmu_pass *pass);
void window_emit(struct window *window, const void *code, size_t size);
void window_emit_start(struct window *window);
void window_emit_stop(struct window *window);
void window_finish(struct window *window);

/* A whole window whose body is a direct call of `entry`, with the foreign call's arguments. */
void window_around_call(struct window *window, struct pmu *pmu, const struct pmu_pass *pass,
                        uint64_t entry);

/* Programs the counters, runs the window in place of `call->entry`, and reads them. Returns what
 * foreign_run() did; after true, see `window->result`. */
bool window_run(struct window *window, struct foreign_call *call);

#endif
