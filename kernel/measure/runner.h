/*
 * The one measuring loop. It runs code in every pass on the calling CPU and keeps every reading.
 * All that is said about them afterwards is a pure function of those.
 */
#ifndef KERNEL_MEASURE_RUNNER_H
#define KERNEL_MEASURE_RUNNER_H

#include "kernel/log/progress.h"
#include "kernel/log/status.h"
#include "kernel/measure/noise.h"

/* What one slot read in one pass and region, in the order of the runs. */
struct series {
    uint64_t runs;
    uint64_t *raw;
    uint8_t *status;     /* enum pmu_reading_status */
    const char *refusal; /* why the readings are worthless, or NULL */
    const char *doubt;   /* why they are kept but not exact, or NULL */
    bool has_warm_up;    /* the last warm-up was undisturbed, and read this */
    uint64_t warm_up;
};

/* Region 0 is the whole of a run. */
#define REGION_WHOLE 0

/* The code to count, and then its readings. */
struct body {
    /* Writes the window for a pass. */
    void (*build)(void *state, const struct pmu_pass *pass);
    /* Runs that once, and fills in counts[0..regions). Errors are reported. */
    enum status (*run)(void *state, struct noise *noise, struct pmu_counts *counts);
    void *state;
    size_t regions;
    /* Or NULL. Comes before `build` where there is no warm-up, so that no pass gains from the one
     * before. */
    enum status (*cool)(void *state, const struct pmu_pass *pass);
    struct series (*series)[PMU_SLOTS]; /* the runner's, in scratch memory */
};

/* An event's placement gives its pass and slot. Every pass also has its time, in PMU_SLOT_TSC. */
static inline struct series *body_series(const struct body *body, size_t pass, size_t region,
                                         unsigned slot)
{
    return &body->series[pass * body->regions + region][slot];
}

/* `noise` and `progress` start out zeroed, and add up over all the calls that use this runner. */
struct runner {
    const struct pmu_pass *passes;
    size_t pass_count;
    uint64_t warm_ups; /* runs that are not kept, in every window */
    uint64_t repeats;
    const uint32_t *side_slots; /* NULL, or for each pass the further slots that its runs fill in */
    struct noise noise;         /* of the runs after the warm-up */
    struct progress progress;
};

/* In each pass, each body in turn is built, warmed up and repeated. A run that an SMI or an
 * interrupt disturbed is made again. Errors are reported. */
enum status runner_run(struct runner *runner, struct body *bodies, size_t body_count);

/* The scratch memory that the readings of one region take. */
uint64_t runner_bytes_per_repeat(const struct runner *runner);

/* Refuses the series of a pass that were tampered with. */
void body_refuse(const struct body *body, size_t pass, const struct tampering *tampering);

/* Keeps the series of a pass from being exact. */
void body_doubt(const struct body *body, size_t pass, const char *cause);

/* The run with the least valid reading, if any is valid. */
uint64_t series_least_run(const struct series *series);

/* Why the readings give no one exact count, or NULL if all agree, the last warm-up's too. */
const char *series_doubt(const struct series *series);

/* A refusal, or one reading that cannot be right, makes its event PMU_NOT_COUNTED. */
void series_judge(const struct series *series, struct pmu_placement *placement);

#endif
