/* What all the trials add up to. Start from a zeroed structure. */
#ifndef KERNEL_CHECK_VERDICT_H
#define KERNEL_CHECK_VERDICT_H

#include "kernel/check/trial.h"
#include "kernel/log/status.h"
#include "kernel/machine/cpu_set.h"

enum trust {
    TRUST_SAFE,
    TRUST_CAUTION, /* a finding or a known deviation bears on it */
    TRUST_UNKNOWN, /* nothing failed, but not everything was tried */
    TRUST_BROKEN,
};

/* Where a cause showed. */
struct evidence {
    const char *first_check; /* NULL if it did not */
    uint64_t counters;
    struct cpu_set cpus;
};

struct verdict {
    unsigned results[RESULT_KINDS];
    bool partial, any_usable, lacks_interrupts;
    bool hides_exact_events; /* instructions or branches, without which nothing can be replayed */
    struct evidence evidence[CAUSE_KINDS];
    uint64_t deviations;       /* a bit for each row of the table that excused a check */
    unsigned deviating_uses;   /* BIT(enum use) */
    enum cause_id unusable_by; /* without `any_usable` */
};

/* Why no counter of this PMU is usable. */
enum cause_id verdict_why_unusable(const struct tested_pmu *pmu);

void verdict_add_pmu(struct verdict *verdict, const struct tested_pmu *pmu, unsigned cpu);
void verdict_add_trial(struct verdict *verdict, const struct trial *trial, unsigned cpu);

enum trust verdict_trust(const struct verdict *verdict, enum use use);
enum status verdict_status(const struct verdict *verdict);

#endif
