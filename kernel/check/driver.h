/* Runs checks on any CPU, from the boot CPU. */
#ifndef KERNEL_CHECK_DRIVER_H
#define KERNEL_CHECK_DRIVER_H

#include "kernel/check/trial.h"

struct runner {
    unsigned cpu;
    struct subject subject;
    uint64_t found; /* BIT(enum cause_id), on this CPU so far */
    struct trial trial;
    struct peer peer;
};

/* Surveys the PMU of an online CPU. Needs user_work_prepare(). */
void runner_open(struct runner *runner, unsigned cpu);

/* The outcome is valid until the next call. */
const struct trial *runner_run(struct runner *runner, const struct check *check);

void runner_close(struct runner *runner);

#endif
