/* Whether the calling CPU counts retired instructions and branches to the last one. */
#ifndef KERNEL_MEASURE_EXACTNESS_H
#define KERNEL_MEASURE_EXACTNESS_H

#include "kernel/measure/result.h"
#include "kernel/measure/window.h"

struct context;

struct exactness {
    const char *doubt;      /* why no count is exact here, or NULL */
    const char *ring_doubt; /* the same, for counts of one ring */
    bool hides_smis;        /* so one run alone proves nothing */
};

/* Counts a known loop, and looks at what is known of the CPU. Errors are reported. */
enum status exactness_find(struct context *context);

/* Why the readings of an event in `rings` are no exact count on this machine, or NULL. */
const char *exactness_doubt(const struct exactness *exactness, unsigned rings,
                            const struct series *series);

/* Sets `exact`, or else `doubt`, in each count of instructions or branches. */
void exactness_mark(const struct exactness *exactness, struct measurement *measurement);

#endif
