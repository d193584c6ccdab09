/* A check, and one run of it on one CPU. This is all that a file in suite/ needs. */
#ifndef KERNEL_CHECK_TRIAL_H
#define KERNEL_CHECK_TRIAL_H

#include "kernel/check/causes.h"
#include "kernel/check/known.h"
#include "kernel/check/peer.h"
#include "lib/format.h"

struct trial;

/* What a check is run on. The PMU is reset before each run. */
enum scope {
    ON_EACH,     /* each usable counter that can count the check's event */
    ON_GENERAL,  /* the general ones among them */
    ON_WRAPPING, /* those among them that can be loaded to just below their overflow */
    ON_FIRST,    /* the first of those */
    ON_PMU,      /* once, if any counter is usable */
    ON_SURVEY,   /* once, on any machine; it reads only what the survey found */
};

/* Something beside the counters that a check drives, such as PEBS. */
struct facility {
    /* Saves its registers and returns NULL, or else what is missing, which completes "needs". */
    const char *(*open)(const struct tested_pmu *pmu);
    /* Stops it and puts them back, also after a fault. */
    void (*close)(const struct tested_pmu *pmu);
};

struct check {
    const char *name, *contract;
    void (*run)(struct trial *trial);
    enum cause_id cause;
    enum scope scope;
    enum event event;
    unsigned needs;                  /* enum feature */
    const struct facility *facility; /* or NULL */
};

enum result {
    RESULT_SKIP,
    RESULT_PASS,
    RESULT_FAIL,
    RESULT_ERROR, /* the check itself broke */
    RESULT_KINDS,
};

#define REMARK_SIZE 160

/* Texts about counters, in which the counters with equal texts share an entry. */
struct remarks {
    unsigned count;
    struct {
        uint64_t counters;
        char text[REMARK_SIZE];
    } entries[MAX_PMCS + 1];
};

struct trial {
    const struct check *check;
    const struct tested_pmu *pmu;
    const struct pmc *pmc; /* the counter that remarks are about, or NULL */
    struct peer *peer;     /* for checks that need HAS_PEER */
    struct pmi_watch pmi;
    bool facility_is_open;

    enum result result;  /* stays RESULT_SKIP unless something is observed */
    enum cause_id cause; /* the check's, unless it knows better */
    bool found;          /* a measurement showed the finding that is its cause */
    uint64_t wrong;      /* the counters that failed */
    const struct deviation *known;
    struct remarks expected, observed;
    char note[REMARK_SIZE];
};

/* Inclusive. */
struct range {
    uint64_t low, high;
};

static inline struct range exactly(uint64_t count)
{
    return (struct range){count, count};
}

/* For checks that are not about exactness, so that one defect does not fail them all. */
static inline struct range about(uint64_t count)
{
    return (struct range){count - count / 50, count + count / 50};
}

static inline struct range at_least(uint64_t count)
{
    return (struct range){count, UINT64_MAX};
}

static inline struct range at_most(uint64_t count)
{
    return (struct range){0, count};
}

static inline bool in_range(uint64_t value, struct range range)
{
    return value >= range.low && value <= range.high;
}

void trial_expect(struct trial *trial, const char *pattern, ...) PRINTF_LIKE(2, 3);
void trial_observe(struct trial *trial, bool right, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* Both at once: for a count of `what`, for a register, and for a set of counters. */
void trial_count(struct trial *trial, uint64_t count, struct range wanted, const char *what);
void trial_register(struct trial *trial, uint64_t value, uint64_t wanted);
void trial_counters(struct trial *trial, uint64_t set, uint64_t wanted, const char *what);

/* For a check that finds it cannot be made here. `need` completes "needs". */
void trial_skip(struct trial *trial, const char *need);

/* An SMI or a VM exit can spoil any one run, so a count is wrong only if it is wrong this often. */
#define ATTEMPTS 16

/* trial_count() of the first attempt that is in range, or else of the least. */
void trial_attempts(struct trial *trial, uint64_t (*attempt)(struct trial *trial),
                    struct range wanted, const char *what);

/* A window on the trial's counter. */
struct stimulus {
    uint64_t select;
    work_function *work;
    uint64_t amount;
};

/* The count of the first window that is in range, or else the least. */
uint64_t trial_window(const struct trial *trial, struct stimulus stimulus, struct range wanted);

/* How much more the least window counts when the amount is doubled, which cancels its own cost. */
uint64_t trial_growth(const struct trial *trial, struct stimulus stimulus, struct range wanted);

/* The check's event on the trial's counter, in both rings. */
static inline uint64_t trial_select(const struct trial *trial)
{
    return pmc_select(trial->pmc, trial->check->event);
}

static inline bool check_is_measurement(const struct check *check)
{
    return cause_is_finding(check->cause);
}

#endif
