/*
 * nanoBench's markers: eight bytes in a snippet that pause the counters, or resume them. Each
 * becomes a jump to code behind the window, so the snippet keeps its length and its own jumps stay
 * right.
 *
 * That code stops the counters, and for a resume counts itself and starts them again. So what the
 * counters see of all markers is a constant, and the same cost for each resume that ran.
 */
#ifndef KERNEL_BENCH_MARKERS_H
#define KERNEL_BENCH_MARKERS_H

#include "kernel/measure/window.h"

#define MARKER_SIZE 8

/* The most that one marker adds behind the window. */
#define MARKER_CODE_SIZE 704

extern const uint8_t pause_marker[MARKER_SIZE], resume_marker[MARKER_SIZE];

uint64_t markers_count(const uint8_t *code, uint64_t size);

/* Emits the code for each marker in `size` bytes of the window, and puts a jump in its place. */
void markers_link(struct window *window, bool no_mem, uint8_t *code, uint64_t size);

/* These go just after START, and after the last marker. */
void markers_emit_first_step(struct window *window, bool no_mem);
void markers_emit_last_step(struct window *window, bool no_mem);

/* How many resumes have run since the last call. */
uint64_t markers_take_resumes(void);

#endif
