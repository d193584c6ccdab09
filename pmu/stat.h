/*
 * The seven default events with no planning by the caller: of whatever runs on one CPU, or of one
 * task (struct pmu_task_stat, below). For a CPU, either
 *
 *     pmu_stat_create();  pmu_stat_start();  the work;  pmu_stat_end();  pmu_stat_print();
 *
 * which makes one pass and leaves what does not fit PMU_NOT_COUNTED, or
 *
 *     pmu_stat_run(work);  pmu_stat_print();
 *
 * which runs the work once for each pass. A stat holds no counter except between start and end,
 * so there is nothing to release, after a failure or otherwise.
 *
 * An event whose reading pmu_judge_reading() refuses is PMU_NOT_COUNTED, with the value 0 and the
 * reason as its note, until the next end. One with no valid empty run is never counted.
 */
#ifndef PMU_STAT_H
#define PMU_STAT_H

#include "counter.h"
#include "window.h"

enum pmu_stat_state {
    PMU_STAT_EMPTY,
    PMU_STAT_READY,
    PMU_STAT_RUNNING,
    PMU_STAT_DONE,  /* has a result, and can be started again */
    PMU_STAT_FINAL, /* has the result of pmu_stat_run() */
};

/* Callers may read the members above the line, which are indexed by enum pmu_generic. */
struct pmu_stat {
    struct pmu_placement placement[PMU_DEFAULT_EVENTS]; /* each event's status and note */
    uint64_t value[PMU_DEFAULT_EVENTS];                 /* less the overhead, and at least 0 */
    uint64_t overhead[PMU_DEFAULT_EVENTS];              /* the least of several empty runs */
    size_t pass_count;
    /* ---- */
    struct pmu *pmu;
    enum pmu_stat_state state;
    size_t pass;
    unsigned passes_ended;                            /* pmu's, at the start */
    struct pmu_placement planned[PMU_DEFAULT_EVENTS]; /* `placement` before a run is judged */
    struct pmu_pass passes[PMU_DEFAULT_EVENTS];
    struct pmu_window window;
    struct pmu_counts counts; /* of the latest run */
};

/*
 * Plans the events and measures the cost of a start and an end. It can be started many times. On a
 * CPU other than pmu's, both give PMU_ERROR_WRONG_CPU and write no register. No call of a stat may
 * itself be moved to another CPU.
 */
enum pmu_result pmu_stat_create(struct pmu_stat *stat, struct pmu *pmu);
enum pmu_result pmu_stat_start(struct pmu_stat *stat);

/*
 * There is no result after PMU_ERROR_WRONG_CPU, when the caller has moved since the start, nor
 * after PMU_ERROR_BUSY, when other code has used or disabled the counters. After the first, the
 * start's CPU refuses single counters until pmu_disable() is called there.
 *
 * With global control the counted stretch includes one CPUID, as the CPU must be known before its
 * counters are stopped. That is part of `overhead`, but in a guest it is an exit of varying cost.
 */
enum pmu_result pmu_stat_end(struct pmu_stat *stat);

/* `work` must do the same each time. First an empty function gives every pass's overhead. */
enum pmu_result pmu_stat_run(struct pmu_stat *stat, struct pmu *pmu, void (*work)(void *context),
                             void *context);

/* Hands `write` one line for each event, with its newline. With no result, no event has a count. */
void pmu_stat_print(const struct pmu_stat *stat, void (*write)(void *context, const char *line),
                    void *context);

/* Callers may read the members above the line, which are indexed by enum pmu_generic. */
struct pmu_task_stat {
    struct pmu_counter_value value[PMU_DEFAULT_EVENTS]; /* as of the last read or end */
    enum pmu_status status[PMU_DEFAULT_EVENTS];         /* each event's, as in struct pmu_event */
    const char *note[PMU_DEFAULT_EVENTS];
    /* ---- */
    struct pmu_task *task; /* from the start to the end */
    struct pmu_counter counter[PMU_DEFAULT_EVENTS];
};

/*
 * Gives a task a started counter for each of the seven that this CPU has, beside any others, under
 * the rules of counter.h. They are multiplexed, but for those in `pinned`, a mask such as
 * 1 << PMU_INSTRUCTIONS: PMU_ERROR_BUSY if those do not fit. After an error it holds nothing.
 */
enum pmu_result pmu_task_stat_start(struct pmu_bank *bank, struct pmu_task_stat *stat,
                                    struct pmu_task *task, unsigned rings, uint32_t pinned);

/* Both fill in `value`, even after pmu_task_exit(). The second also releases the counters. */
enum pmu_result pmu_task_stat_read(struct pmu_bank *bank, struct pmu_task_stat *stat);
enum pmu_result pmu_task_stat_end(struct pmu_bank *bank, struct pmu_task_stat *stat);

/* As pmu_stat_print(). The note of an estimate says so, with its share of the time. */
void pmu_task_stat_print(const struct pmu_task_stat *stat,
                         void (*write)(void *context, const char *line), void *context);

#endif
