/*
 * Finds the writes to the PMU that leave no trace: STOP overwrites the global control register,
 * a counter may hold anything, and a select can be changed and changed back. If the user's ring-0
 * code has the bytes of a WRMSR, it is run again, unmeasured, with a breakpoint on each.
 */
#ifndef KERNEL_MEASURE_AUDIT_H
#define KERNEL_MEASURE_AUDIT_H

#include "kernel/measure/runner.h"
#include "kernel/measure/window.h"

struct audit {
    struct window *window; /* the one that `body` runs in */
    const struct body *body;
    /* Where the code is, as `body` leaves it after building a pass. */
    const struct memory_range *code;
    size_t code_count;
    size_t first_counted; /* the ranges before this one run before START */
};

/* Follows runner_run(), and refuses the series of `body` that were tampered with. Errors are
 * reported. */
enum status audit_run(const struct audit *audit, const struct runner *runner);

#endif
