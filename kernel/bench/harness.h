/*
 * The code that `bench` generates round a snippet, and the memory that the snippet may use:
 *
 *     set the registers; init; START; late init; [loop:] copy, copy, ... [dec r15; jnz loop]; STOP
 *
 * R14, RDI, RSI, RSP and RBP each point to the middle of an area of their own, and the other
 * registers are zero. What init leaves in the registers and flags reaches the snippet.
 */
#ifndef KERNEL_BENCH_HARNESS_H
#define KERNEL_BENCH_HARNESS_H

#include "kernel/bench/markers.h"
#include "kernel/bench/options.h"
#include "kernel/measure/window.h"

#define HARNESS_LARGEST_CODE (256 * MIB)

struct harness {
    const struct bench_options *options;
    uint64_t body_size;    /* the room that the window needs */
    struct window *window; /* the caller's, before any code is built */
    const uint32_t *msr;   /* the caller's: an MSR to read just outside START and STOP, or NULL */
    struct harness_part {
        const uint8_t *code;
        uint64_t size, markers;
        uint64_t start, copies; /* in the code that was generated last */
    } parts[BENCH_PARTS];
    /* In that code too: the init, the late init, and the snippet's first and last copies. */
    struct memory_range user_code[4];
};

static inline bool harness_has_markers(const struct harness *harness)
{
    return harness->parts[PART_LATE_INIT].markers || harness->parts[PART_SNIPPET].markers;
}

/* So many markers in the longer window show what one costs. */
#define HARNESS_TRIAL_MARKERS 64

/* A harness like `harness` whose snippet is one resume marker. It keeps its own in `options`. */
struct harness harness_for_marker_trial(const struct harness *harness,
                                        struct bench_options *options);

/* Finds the code files and maps the memory, for the rest of the command. Errors are reported. */
enum status harness_open(struct harness *harness, const struct bench_options *options);

/* Each of these replaces the window's code. The first is for thread_call()... */
void harness_build_one_time_init(struct harness *harness);

/* ...and this for window_run(). The `longer` window has -unroll_count more copies. */
void harness_build(struct harness *harness, const struct pmu_pass *pass, bool longer);

/* How far `harness->msr` moved in the latest run. */
uint64_t harness_msr_change(void);

/* log_fault(), with the place given as a part of the user's code and an offset into it. */
enum status harness_log_fault(const struct harness *harness, const struct call *call);

#endif
