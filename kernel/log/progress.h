/* A note every few seconds of a long measurement, between its runs. */
#ifndef KERNEL_LOG_PROGRESS_H
#define KERNEL_LOG_PROGRESS_H

#include "arch/tsc.h"

struct progress {
    uint64_t done, total;
    struct deadline next_note;
};

struct progress progress_begin(uint64_t runs);
void progress_step(struct progress *progress);

#endif
