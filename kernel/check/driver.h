/* Runs checks on any CPU, from the boot CPU. */
#ifndef KERNEL_CHECK_DRIVER_H
#define KERNEL_CHECK_DRIVER_H

#include "kernel/check/trial.h"

struct driver {
    unsigned cpu;
    struct tested_pmu pmu;
    uint64_t found; /* BIT(enum cause_id), on this CPU so far */
    struct trial trial;
    struct peer peer;
};

/* Surveys the PMU of an online CPU. Needs user_work_prepare(). */
void driver_open(struct driver *driver, unsigned cpu, bool has_operator);

/* The outcome is valid until the next call. */
const struct trial *driver_run(struct driver *driver, const struct check *check);

void driver_close(struct driver *driver);

#endif
