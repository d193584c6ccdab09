/* What a failed check means. Several checks may point to one cause, which the verdict names once.
 */
#ifndef KERNEL_CHECK_CAUSES_H
#define KERNEL_CHECK_CAUSES_H

#include "lib/base.h"

enum use {
    USE_COUNTING,
    USE_SAMPLING,
    USE_REPLAY,
    USE_KINDS,
};

enum cause_id {
    CAUSE_NO_PMU,
    CAUSE_MSR_FAULTS,
    CAUSE_WRITES_IGNORED,
    CAUSE_NOT_COUNTING,
    CAUSE_ALL_TAKEN,
    CAUSE_DEAD_COUNTER,
    CAUSE_FILTERED,
    CAUSE_ENUMERATION,
    CAUSE_REFUSED,
    CAUSE_FIELDS,
    CAUSE_WIDTH,
    CAUSE_SIGN,
    CAUSE_WIDE_WRITE,
    CAUSE_ALIAS,
    CAUSE_RDPMC,
    CAUSE_PCE,
    CAUSE_RESERVED,
    CAUSE_PHANTOM,
    CAUSE_ENABLES,
    CAUSE_LOST_COUNTS,
    CAUSE_SHARED,
    CAUSE_EVENT,
    CAUSE_SCARCE,
    CAUSE_TIME_SHARED,
    CAUSE_FILTER,
    CAUSE_TOPDOWN,
    CAUSE_RINGS,
    CAUSE_INEXACT,
    CAUSE_INTERCEPTS,
    CAUSE_OVERFLOW,
    CAUSE_VERSION,
    CAUSE_NO_PMI,
    CAUSE_STRAY_PMI,
    CAUSE_NO_AUTO_MASK,
    CAUSE_AMD_AUTO_MASK,
    CAUSE_PMI_CONTEXT,
    CAUSE_LOST_PMI,
    CAUSE_PERIOD,
    CAUSE_INTERCEPT_OVERFLOW,
    CAUSE_TICKS,
    CAUSE_TRANSACTIONAL,
    CAUSE_NO_PEBS,
    CAUSE_PEBS_RELOAD,
    CAUSE_PEBS_STRAY,
    CAUSE_PEBS_FIELDS,
    CAUSE_PEBS_PMI,
    CAUSE_NO_IBS,
    CAUSE_IBS_SAMPLE,
    CAUSE_IBS_INTERRUPT,
    CAUSE_LBR,
    CAUSE_LBR_CONTROLS,
    CAUSE_LBR_FREEZE,
    CAUSE_SURVIVES_RESET,
    CAUSE_STATE_LOST,
    /* Findings: healthy machines show these, so they fail nothing. */
    FINDING_FIRMWARE,
    FINDING_MICROCODE,
    FINDING_SMI,
    FINDING_NOISE,
    FINDING_LATE_PMI,
    FINDING_TRAPS,
    FINDING_HOST_COUNTER,
    FINDING_SPEC_LOCK_MAP,
    CAUSE_KINDS,
};

struct cause {
    const char *name;
    unsigned affects; /* BIT(enum use) */
    const char *what, *why;
    /* BIT(enum cause_id): once one of these is found, this cause's checks could only repeat it. */
    uint64_t follows;
};

_Static_assert(CAUSE_KINDS <= 64, "a set of causes is one word");

extern const struct cause causes[CAUSE_KINDS];

static inline bool cause_is_finding(enum cause_id cause)
{
    return cause >= FINDING_FIRMWARE;
}

#endif
