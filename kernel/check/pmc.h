/* Driving one counter. Every access may fault, so these run under a guard. */
#ifndef KERNEL_CHECK_PMC_H
#define KERNEL_CHECK_PMC_H

#include "kernel/check/tested_pmu.h"
#include "kernel/check/work.h"

/* How far below its overflow a counter is loaded, in events. */
#define PMC_PERIOD UINT64_C(1000)

/* Whether the counter is usable and can count `event`. */
bool pmc_counts(const struct pmc *pmc, enum event event);

/* The first counter that can count `event` and is not `other`, or NULL. */
const struct pmc *pmc_find(const struct tested_pmu *pmu, enum event event, const struct pmc *other);

/* The event-select value that counts `event` in both rings, without the enable bit. */
uint64_t pmc_select(const struct pmc *pmc, enum event event);

/* Through the counter's own enable. A fixed counter takes the ring and interrupt bits only. */
void pmc_start(const struct pmc *pmc, uint64_t select);
void pmc_stop(const struct pmc *pmc);

/* Starts each counter of `set` on its own event. */
void pmc_start_each(const struct tested_pmu *pmu, uint64_t set);

/* Sets the global enables of the usable counters to `set`, and leaves the others as found. */
void pmc_enable_globally(const struct tested_pmu *pmu, uint64_t set);

/* `value` is cut to the width. Without a `wide_msr` it must be a sign-extended 32-bit number. */
void pmc_load(const struct pmc *pmc, uint64_t value);

/* What the counter counts, from zero, in a window around `work(amount)`. */
uint64_t pmc_count(const struct pmc *pmc, uint64_t select, work_function *work, uint64_t amount);

/* Starts the counter PMC_PERIOD below its overflow, works far past that, and stops it. */
void pmc_overflow(const struct pmc *pmc, uint64_t select);

/* The usable counters whose value or event select is no longer zero. */
uint64_t pmc_changed_since_reset(const struct tested_pmu *pmu);

static inline uint64_t pmc_read(const struct pmc *pmc)
{
    return rdmsr(pmc->value_msr);
}

static inline uint64_t pmc_mask(const struct pmc *pmc)
{
    return pmc->width < 64 ? BIT(pmc->width) - 1 : UINT64_MAX;
}

static inline uint32_t pmc_rdpmc_index(const struct pmc *pmc)
{
    return pmc->index | (pmc->fixed ? RDPMC_FIXED : 0);
}

/* For a counter that was loaded just below its overflow. It holds whatever the true width is. */
static inline bool pmc_value_wrapped(uint64_t value)
{
    return value <= INT32_MAX;
}

/* The overflow bits of the usable counters. Needs HAS_GLOBAL. */
static inline uint64_t pmc_overflow_status(const struct tested_pmu *pmu)
{
    return rdmsr(pmu->status_msr) & pmu->usable;
}

/* A set of counters as "pmc0-3, fixed0", to pass straight to %s. */
struct pmc_names {
    char text[96];
};

struct pmc_names pmc_names(uint64_t set);

#endif
