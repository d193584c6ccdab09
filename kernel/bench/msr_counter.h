/* A counter that a config line sets up and reads as plain MSRs, such as an uncore or energy one. */
#ifndef KERNEL_BENCH_MSR_COUNTER_H
#define KERNEL_BENCH_MSR_COUNTER_H

#include "kernel/bench/config.h"

/* Starts out zeroed. */
struct msr_counter {
    unsigned changed;
    struct msr_value before[CONFIG_MAX_WRITES];
};

/* Makes the line's writes on the calling CPU. Returns NULL, or why the counter cannot be used.
 * Either way, msr_counter_close() follows. */
const char *msr_counter_open(struct msr_counter *counter, const struct config_line *line);

/* Puts back what the registers held. */
void msr_counter_close(struct msr_counter *counter);

#endif
