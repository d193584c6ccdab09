/* A scheduler with one queue for both CPUs, and every call that it makes to the library. */
#include "cpus.h"

enum {
    BUFFER_SAMPLES = 8
};

struct task {
    volatile bool lock; /* held for each call of the library that names `counters` or one of them */
    struct pmu_task counters;
    struct registers registers;
    struct task *next;
    unsigned cpu, migrations;

    /* For a task that is sampled. The handler fills the buffer, and its CPU's tick empties it. */
    uint32_t buffer[BUFFER_SAMPLES];
    unsigned buffered;
    struct pmu_counter *volatile paused;
    uint32_t samples;
};

struct cpu {
    struct pmu pmu;
    struct pmu_bank bank;
    struct pmu_counter cycles; /* of the whole CPU */
    struct task *volatile current;
};

extern struct cpu cpus[CPUS];

/* Panics unless `result` is PMU_OK. */
void check(enum pmu_result result, const char *caller);
#define CHECK(call) check(call, __func__)

/* On the first CPU. It starts the second, and on each a counter of the whole CPU. */
void scheduler_start(void);
void scheduler_stop(uint64_t cycles[CPUS]);

/* The task is no longer the caller's until run_tasks() returns, when all have exited. */
void spawn(struct task *task, uint32_t rounds);
void run_tasks(void);
