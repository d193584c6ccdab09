/* A note every few seconds of a long measurement, between its runs. */
#ifndef KERNEL_LOG_PROGRESS_H
#define KERNEL_LOG_PROGRESS_H

#include "arch/tsc.h"

/* Starts out zeroed. */
struct progress {
    const char *unit; /* NULL for the runs on one CPU */
    uint64_t done, total;
    struct deadline next_note;
};

void progress_add(struct progress *progress, uint64_t runs);
void progress_step(struct progress *progress);

#endif
