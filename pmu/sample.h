/*
 * Sampling one pass: an interrupt (the PMI) after every `period` events.
 *
 *     pmu_event_for_sampling() on each event;  pmu_plan();
 *     pmu_sampler_arm();  pmu_sampler_start();  the work;  pmu_sampler_stop();
 *
 * The embedder points the LVT performance entry at its handler before arming, and the handler
 * calls pmu_overflow() or pmu_overflow_inline() (overflow.h). A counter of ring 0 sees the
 * handler's entry and exit, so its period must be well above their cost, or nothing else will ever
 * run.
 */
#ifndef PMU_SAMPLE_H
#define PMU_SAMPLE_H

#include "window.h"

/* Periods that an event may have: multiples of `step`, a power of two, from `min` to `max`. */
struct pmu_period_limits {
    uint64_t min, max, step;
};

/* Callers may read the members above the line; they are final after pmu_sampler_stop(). */
struct pmu_sampled_counter {
    uint64_t period;    /* as clamped; 0 for a counter that only counts */
    uint64_t overflows; /* those that the handler was told of: one sample each */
    uint64_t skipped;   /* periods that went by with no sample, as the interrupt came too late */
    uint64_t total;     /* events counted; meaningful only after the stop */
    /* ---- */
    uint64_t mask;
    uint64_t short_skid; /* with a skid below this, the reload is the period less the skid */
    int64_t carry;       /* events that the last reload left out, for the next to make up */
    struct pmu_period_limits limits;
    uint32_t msr, merged_msr;
};

/* The order of register accesses that the handler follows. */
enum pmu_pmi_order {
    PMU_PMI_IDLE, /* not sampling: it touches nothing */
    PMU_PMI_INTEL_LATE,
    PMU_PMI_TOP_BIT, /* no status register: a counter's top bit shows its overflow */
    PMU_PMI_AMD_V2,
    PMU_PMI_INTEL_EARLY,
    PMU_PMI_INTEL_MID,
    PMU_PMI_ZXC,
};

/* One for each CPU. A zeroed sampler is idle, and can be handed any interrupt. */
struct pmu_sampler {
    struct pmu_sampled_counter counter[PMU_MAX_COUNTERS]; /* by slot */
    uint64_t interrupts;                                  /* that reported an overflow */
    uint64_t late;                                        /* ours, but with nothing left to do */
    __extension__ union {
        uint64_t not_ours, foreign; /* interrupts that were not ours; either name */
    };
    uint32_t missed; /* slots that had overflowed at the stop, with no interrupt before or after */
    uint32_t armed;  /* the slots that sample, until the stop */
    /* ---- */
    enum pmu_pmi_order order;
    struct pmu_sampled_counter *fast_counter; /* the only sampling counter, or NULL */
    uint64_t fast_status;                     /* its bit in the status register */
    bool stopping;                            /* any interrupt counts as late */
    bool stop_to_reload;                      /* each counter, as there is no global control */
    uint64_t uncounted;     /* overflows in no counter's `overflows`; the handler only reads it */
    uint64_t settled;       /* overflows whose PMI came late or is given up; the handler's own */
    uint32_t awaited_since; /* when an overflow was last left without its PMI; 0 if long ago */
    uint32_t served_at;     /* when the handler last found an overflow during that wait */
    uint64_t idle_control, run_control, status_bits;
    struct pmu *pmu;
    struct pmu_pass pass;
    uint32_t select_msr[PMU_MAX_GENERAL];
};

/* Adapts an event before planning: a clock cannot interrupt, and Zen 1 samples one at a time. */
void pmu_event_for_sampling(const struct pmu_caps *caps, struct pmu_event *event);

/* The nearest period to `period` that this CPU allows for the event, wherever it is placed. */
uint64_t pmu_clamp_period(const struct pmu_caps *caps, const struct pmu_event *event,
                          uint64_t period);

/*
 * Resets the sampler, programs the pass, and unmasks the LVT entry; nothing counts yet. `events`
 * is the array that was planned, and periods[i] belongs to events[i]: 0 means count only, and
 * others are clamped. The sampler keeps a pointer to `pmu` and to nothing else.
 */
enum pmu_result pmu_sampler_arm(struct pmu_sampler *sampler, struct pmu *pmu,
                                const struct pmu_pass *pass, const struct pmu_event *events,
                                const uint64_t *periods);

void pmu_sampler_start(struct pmu_sampler *sampler);

/*
 * Stops the counters and sets each `total`. If an interrupt is due, it waits some 100,000
 * instructions for it, so call it with the PMI deliverable. It sets `missed` if none comes for an
 * overflow that was pending: together with `interrupts` == 0, that says that this machine delivers
 * no PMI. It does nothing to an idle sampler, and is the way to clean up after a fault in the work.
 */
void pmu_sampler_stop(struct pmu_sampler *sampler);

/*
 * Changes a sampling slot's period from its next reload, and returns the clamped value. Call it
 * from the handler.
 */
uint64_t pmu_sampler_set_period(struct pmu_sampler *sampler, unsigned slot, uint64_t period);

#endif
