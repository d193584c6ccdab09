/*
 * Samples that name the very instruction: Intel's PEBS, and the op half of AMD's IBS.
 *
 *     pmu_precise_probe();  pmu_precise_event() on each event;  pmu_plan();  then
 *     PEBS:  pmu_pebs_arm();  pmu_sampler_start();  the work;  pmu_pebs_stop();  pmu_pebs_drain()
 *     IBS:   pmu_ibs_arm();   pmu_ibs_resume();     the work;  pmu_ibs_stop()
 *
 * One event is sampled at a time. All calls work on the calling CPU, whose `pmu` is probed.
 */
#ifndef PMU_EXTRA_PRECISE_H
#define PMU_EXTRA_PRECISE_H

#include "../pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

enum pmu_facility {
    PMU_NO_FACILITY,
    PMU_PEBS,
    PMU_IBS,
};

/* Callers may read the members above the line. */
struct pmu_precise {
    enum pmu_facility facility;
    const char *lack;        /* why there is none; static */
    unsigned most_precision; /* 1: the next instruction; 2: the very one; 3: and evenly spread */
    unsigned lvt_offset;     /* IBS interrupts through the APIC's register 0x500 + 16 * this */
    /* ---- */
    struct pmu *pmu;
    unsigned format;
    bool is_adaptive;
    uint32_t ibs_features;
};

/* It only reads registers. */
void pmu_precise_probe(struct pmu_precise *precise, struct pmu *pmu);

/*
 * Adapts an event that has a `precision` before planning. It may get another code, and is then a
 * PMU_SUBSTITUTE if that counts something else. One that cannot be as precise as it asks is made
 * PMU_NOT_SUPPORTED; but PMU_MOST_PRECISE becomes the best that there is, which may be 0.
 */
void pmu_precise_event(const struct pmu_precise *precise, struct pmu_event *event);

/* pmu_clamp_period() for an adapted event. */
uint64_t pmu_precise_clamp_period(const struct pmu_precise *precise, const struct pmu_event *event,
                                  uint64_t period);

enum pmu_data {
    PMU_NO_DATA,
    PMU_DATA_ADDRESS, /* and of the source only what the event implies */
    PMU_DATA_IN_FULL,
};

/* What the samples of an adapted event tell of an access to memory. */
enum pmu_data pmu_precise_data(const struct pmu_precise *precise, const struct pmu_event *event);

/* What is not known is 0. */
struct pmu_precise_sample {
    uint64_t ip, tsc;
    uint64_t data_address;
    uint64_t data_source; /* in the layout of perf_mem_data_src, in Linux's perf_event.h */
    uint32_t latency;     /* in cycles; IBS gives that of a miss */
};

enum {
    PMU_PEBS_LEAST_MEMORY = 2048
};

struct pmu_pebs_options {
    uint64_t period;
    bool with_data;
    bool interrupts_for_each; /* and not only when the memory is full */
    /* Aligned to 64 bytes. It must be mapped wherever the event counts, in pages that are marked
     * accessed and dirty. */
    void *memory;
    size_t size;
};

/* Callers may read the members above the line. */
struct pmu_pebs {
    uint64_t period, records; /* the second are those that were drained */
    uint64_t total;           /* events; final after the last drain */
    bool has_stalled;         /* at the stop, the counter had long overflowed and made no record */
    /* ---- */
    const struct pmu_precise *precise;
    struct pmu_sampler *sampler;
    struct pmu_event event;
    struct pmu_debug_store *store;
    size_t record_size;
    unsigned slot;
    bool with_data, is_armed;
    uint64_t old_store;
};

/* `pass` has the one event. `sampler` then starts, pauses and resumes it, as sample.h has it. */
enum pmu_result pmu_pebs_arm(struct pmu_pebs *pebs, struct pmu_sampler *sampler,
                             const struct pmu_precise *precise, const struct pmu_pass *pass,
                             const struct pmu_event *event, const struct pmu_pebs_options *options);

/* From the next record on. Call it with no record waiting. */
void pmu_pebs_set_period(struct pmu_pebs *pebs, uint64_t period);

/* In the handler, with the sampler paused: whether the interrupt is the buffer's. If so, drain it,
 * unmask the LVT entry and resume. */
bool pmu_pebs_acknowledge(struct pmu_pebs *pebs);

/* How many records are waiting. */
size_t pmu_pebs_waiting(const struct pmu_pebs *pebs);

/* With the sampler paused or stopped: calls back for each of them, and empties the buffer. */
void pmu_pebs_drain(struct pmu_pebs *pebs,
                    void (*each)(void *context, const struct pmu_precise_sample *sample),
                    void *context);

/* In place of pmu_sampler_stop(). It does nothing the second time. */
void pmu_pebs_stop(struct pmu_pebs *pebs);

/*
 * IBS tags one op in each period, in any ring, and the driver keeps those that had the event. So a
 * sample still stands for a period of events, but takes more interrupts. Periods vary at random by
 * up to 64, and keep their mean. Callers may read the members above the line.
 */
struct pmu_ibs {
    uint64_t period, tags;
    uint64_t total; /* cycles or ops, up to the latest tag or pause */
    bool missed;    /* the latest stop found a tag for which no interrupt had come */
    /* ---- */
    const struct pmu_precise *precise;
    const struct pmu_ibs_event *event;
    uint64_t distance, control;
    uint32_t random;
    bool with_data;
    volatile bool is_running;
};

enum pmu_ibs_outcome {
    PMU_IBS_NOT_OURS,
    PMU_IBS_OTHER_OP,
    PMU_IBS_SAMPLE,
};

/* Nothing counts yet. The embedder has pointed the APIC's entry at its handler. */
enum pmu_result pmu_ibs_arm(struct pmu_ibs *ibs, const struct pmu_precise *precise,
                            const struct pmu_event *event, uint64_t period, bool with_data);

/* From the next tag on. */
void pmu_ibs_set_period(struct pmu_ibs *ibs, uint64_t period);

/* Each does nothing if it is so already. A tag whose interrupt is on its way is still served after
 * a pause, and is dropped by a stop. */
void pmu_ibs_resume(struct pmu_ibs *ibs);
void pmu_ibs_pause(struct pmu_ibs *ibs);
void pmu_ibs_stop(struct pmu_ibs *ibs);

/* The handler. Unless the interrupt is not ours, IBS is left paused. */
enum pmu_ibs_outcome pmu_ibs_interrupt(struct pmu_ibs *ibs, struct pmu_precise_sample *sample);

#ifdef __cplusplus
}
#endif

#endif
