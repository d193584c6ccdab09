/*
 * What one CPU adds up for each region during a run. A region's sum loses the counters' readings
 * when it opens and gains them when it closes. Markers do that themselves, through GS. The image
 * does it for functions, and for all open regions around its own work and another task's.
 */
#ifndef KERNEL_PROBE_TALLY_H
#define KERNEL_PROBE_TALLY_H

#include "arch/x86.h"
#include "kernel/probe/regions.h"
#include "pmu/pmu.h"

/* Those of the counters, in the order of a pmu_reader, and then the TSC's if a clock is counted. */
#define TALLY_VALUES (PMU_MAX_COUNTERS + 1)

/* After the workload's: three for calibration, and one that takes what an inner marker reads. */
enum spare_region {
    SPARE_EMPTY,
    SPARE_PLAIN,
    SPARE_TRAPPED,
    SPARE_DUMMY,
    SPARE_REGIONS,
};

/* The workload can write to these. */
struct tally_page {
    uint64_t rax, rcx, rdx, flags; /* the workload's, inside a marker */
    uint64_t scratch;              /* for displaced instructions */
    uint64_t markers;              /* passed so far */
    struct __attribute__((aligned(64))) region_sums {
        uint64_t depth : 16;
        uint64_t calls : 48;
        uint64_t stray_ends;
        uint64_t markers; /* inside it, with one for each call's own two */
        uint64_t values[TALLY_VALUES];
    } regions[];
};

/* What a task has of a region. */
struct open_region {
    uint16_t depth;          /* while the task is off its CPU */
    uint64_t stack, landing; /* of a function: RSP at its entry, or 0; and its return address */
    uint64_t entry;
};

/* Starts out zeroed. */
struct task_regions {
    uint64_t resolving; /* a bit for each region whose resolver is to return to `resolver` */
    struct open_region resolver;
    struct open_region regions[];
};

struct tally {
    size_t count; /* of regions, with the spare ones */
    size_t function_count;
    bool has_hidden_unwinder;
    struct tally_page *page;
    struct task_regions *task;     /* that runs, or NULL */
    struct task_regions *own_task; /* for code that has no tasks */

    pmu_reader *read_counters;
    unsigned counter_count;
    bool reads_clock;
    uint64_t suspended[TALLY_VALUES], resumed[TALLY_VALUES];
    bool was_trapped; /* between those two */
    uint64_t taken_at[TALLY_VALUES];

    struct region_account {
        bool owes_resumed; /* it was open at the latest resumption */
        uint64_t traps;
        uint64_t in_traps[TALLY_VALUES]; /* what was left out of its values for those */
        int64_t left_open;               /* by tasks that left the CPU, less those that came */
        bool was_jumped_out;             /* in a way that no breakpoint saw */
    } * accounts;

    /* Unless NULL, it is told whether the workload is in any function's region. */
    void (*switch_meter)(void *state, bool on);
    void *meter;
};

size_t tally_task_size(const struct tally *tally);

/* In scratch memory. False: there is too little. */
bool tally_create(struct tally *tally, const struct regions *regions, bool is_for_ring_3);

void tally_clear(struct tally *tally);

static inline unsigned tally_values(const struct tally *tally)
{
    return tally->counter_count + tally->reads_clock;
}

/* It always takes the same instructions. */
static inline void tally_read(const struct tally *tally, uint64_t *values)
{
    tally->read_counters(values);
    if (tally->reads_clock)
        values[tally->counter_count] = rdtsc();
}

/*
 * The image's work stands between these two, and may open and close regions. The first takes the
 * readings in `taken_at`. After the second the caller reads into `resumed`, as late as it can.
 */
void tally_suspend(struct tally *tally);
void tally_resume(struct tally *tally, bool after_trap);

/* To another task, or with NULL to none. */
void tally_switch(struct tally *tally, struct task_regions *task);

/* The task that runs starts another program, and so leaves all regions. */
void tally_forget_task(struct tally *tally);

/* A forked task starts inside the regions that its parent, which runs, is in. */
void tally_copy_task(const struct tally *tally, struct task_regions *child);

#endif
