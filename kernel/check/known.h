/* Errata and hypervisor behaviour that excuse a check, only on the machines that have them. */
#ifndef KERNEL_CHECK_KNOWN_H
#define KERNEL_CHECK_KNOWN_H

#include "kernel/check/tested_pmu.h"

struct deviation {
    const char *checks; /* a glob */
    const char *reason;
    unsigned features; /* all of them */
    uint64_t counters; /* 0: any */
    /* How far a count may exceed its bound. 0 excuses any outcome. */
    unsigned excess_percent;
};

/* Ends with a zeroed row. */
extern const struct deviation deviations[];

/* The row for this check on this machine and counter (which may be NULL), or NULL. */
const struct deviation *deviation_find(const char *check, const struct tested_pmu *pmu,
                                       const struct pmc *pmc);

#endif
