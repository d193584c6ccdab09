/* All checks, in the order they run: a cause's checks come after those of the causes it follows. */
#ifndef KERNEL_CHECK_CATALOGUE_H
#define KERNEL_CHECK_CATALOGUE_H

#include "kernel/check/trial.h"
#include "lib/problem.h"

/* The tables of suite/. Each ends with a zeroed check. */
extern const struct check survey_checks[], reset_checks[], register_checks[], refusal_checks[],
    control_checks[], isolation_checks[], event_checks[], together_checks[], filter_checks[],
    ring_checks[], exact_checks[], overflow_checks[], interrupt_checks[], period_checks[],
    replay_checks[], topdown_checks[], pebs_checks[], ibs_checks[], lbr_checks[],
    measurement_checks[], travel_checks[];

#define MAX_CHECKS 192

struct selection {
    unsigned count;
    bool complete;
    const struct check *checks[MAX_CHECKS];
};

/* The checks that match any of the patterns, or all if there are none. Each must match one. */
bool catalogue_select(struct selection *selection, char *const *patterns, unsigned pattern_count,
                      struct problem *problem);

#endif
