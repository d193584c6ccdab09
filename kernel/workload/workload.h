/* What `stat`, `compare` and `record` measure, whatever its form. */
#ifndef KERNEL_WORKLOAD_WORKLOAD_H
#define KERNEL_WORKLOAD_WORKLOAD_H

#include "kernel/log/status.h"
#include "kernel/machine/symbols.h"
#include "kernel/probe/probes.h"
#include "kernel/request/files.h"
#include "kernel/request/usage.h"
#include "kernel/workload/thread.h"

#define DEFAULT_WORKLOAD "mix"

/* In the order of --clock's words. */
enum program_clock {
    PROGRAM_CLOCK_STEPS = 1,
    PROGRAM_CLOCK_WORK,
    PROGRAM_CLOCK_REAL,
};

/* What a command's options say about a Linux program. */
struct workload_options {
    const char *program; /* its path, if it is not one of the image's files */
    struct word_list environment;
    bool sealed;
    const char *keep;
    unsigned clock; /* enum program_clock, or 0 */
    bool is_profiled;

    /* These are for any workload. */
    const char *file; /* one of the image's, if the workload's word is only an alias of it */
    struct word_list functions;
    enum page_size page_size;
    unsigned hidden_streams; /* a bit for each whose output is not shown */
};

/* Starts and stops the counters round thread_call(), and returns what that returned. */
typedef bool workload_meter(void *state, struct call *call);

struct workload {
    const char *name;
    const struct workload_options *options;
    bool is_reloaded; /* in the same command, so its first output has been shown */

    struct regions *regions; /* the form adds to them, by the end of `rehearse` */

    /* The rest is filled in by the form's `load`, and may stay 0 where not needed. */

    /* Called in the window on a thread's stack, so it lies in the image or the lowest GiB. */
    uint64_t entry;
    uint64_t arguments[2];
    const struct object *object; /* a list */
    /* Unless NULL, it turns a sampled address, with the thread's tag, into one in those objects. */
    uint64_t (*locate)(uint64_t address);
    const struct object *object_at_fault; /* where the code truly lay, if that is elsewhere */
    bool user_mode;                      /* its own code runs in ring 3, and events default to :u */
    struct memory_range user_stack;      /* the one that it then uses */
    struct memory_range privileged_code; /* the user's own in ring 0, which may change anything */
    bool shares_memory;                  /* CPUs that run it at once may get in each other's way */
    const char *step_name;               /* of what it does `step_count` times, or NULL */
    uint64_t step_count;
    bool simulates_tsc;                    /* RDTSC traps in ring 3 */
    bool switches_meter;                   /* of its own accord */
    struct sites sites;                    /* of code in the image's address space, by address */
    const struct code_access *code_access; /* for any other */
    void *state;

    /* Once, before the first run: makes runs of its own, with `meter` unless that is NULL. */
    enum status (*rehearse)(struct workload *workload, struct thread *thread, workload_meter *meter,
                            void *state);
    /* Before each run, outside the window: restores the data and runs the set-up. Like all but the
     * next two, it is called only on a team's lead. */
    enum status (*prepare)(struct workload *workload, struct thread *thread);
    /* On each teammate's CPU, before and after its call. */
    void (*join)(struct workload *workload, struct thread *thread);
    void (*part)(struct workload *workload, struct thread *thread);
    /* After each run, even one cut short (`finished` false), and then with the call of the thread
     * that was. Output is shown only if `first`. STATUS_FAILED lets the measurement go on; any
     * other error ends it. */
    enum status (*conclude)(struct workload *workload, struct call *call, bool first,
                            bool finished);
    /* Last of all, when a fault has been reported. */
    void (*release)(struct workload *workload);

    /* Set by code that faults in order to end a run: what the workload did, and what that means. */
    const char *ending;
    enum status ending_status;

    const char *doubt;        /* why its runs cannot repeat exactly, or NULL */
    const char *region_doubt; /* the same, for those that count its regions */
    bool is_ready;
    uint64_t runs;
    /* A rehearsal's meter may set it. `conclude` clears it if later runs could take another course.
     */
    bool rehearsal_counts;
    enum status verdict; /* STATUS_FAILED once `conclude` has said so */
};

/* A kind of workload. Errors are reported by `load`, which uses scratch memory. */
struct workload_form {
    bool (*recognises)(const struct workload *workload, const char *name, const struct file *file);
    enum status (*load)(struct workload *workload, const struct file *file, int argc, char **argv);
};

/* Forms are asked in the alphabetical order of their names. `builtin` comes first, and takes every
 * word that names no file. So `file` is NULL for another only if the options give a program's path.
 */
#define WORKLOAD_FORM(name, recognises, load)                                                      \
    __attribute__((                                                                                \
        used, aligned(8),                                                                          \
        section(".workload_forms." #name))) static const struct workload_form name##_form = {      \
        recognises, load}

/* argv[0] names a file or a built-in workload; with no words it is the default. `workload` starts
 * out zeroed, but for its options. */
enum status workload_load(struct workload *workload, int argc, char **argv);

/* Why its runs on a team cannot repeat exactly, or NULL. */
const char *workload_doubt(const struct workload *workload, const struct thread *lead);

/* Once, on the CPU that leads the first run: the rehearsal, with `meter` unless that is NULL, and
 * all for the regions. Errors are reported. */
enum status workload_get_ready(struct workload *workload, struct thread *lead,
                               workload_meter *meter, void *state);

static inline bool workload_has_regions(const struct workload *workload)
{
    return workload->regions && workload->regions->count;
}

static inline uint64_t workload_locate(const struct workload *workload, uint64_t tagged)
{
    return workload->locate ? workload->locate(tagged) : tagged;
}

/* For telling an overflow. Ring 0's is always mapped, and call chains stay within it. */
static inline struct memory_range workload_stack(const struct workload *workload,
                                                 const struct thread *thread)
{
    return workload->user_mode ? workload->user_stack : thread->stack;
}

/* Reports a fault, or the end of `limit_us`, in the workload. */
enum status workload_log_fault(const struct workload *workload, struct memory_range stack,
                               const struct fault *fault, uint64_t limit_us);

/* For `prepare` and `conclude`: calls one of the workload's functions, and reports a fault. */
enum status workload_call(const struct workload *workload, struct thread *thread, uint64_t entry,
                          uint64_t first, uint64_t second, uint64_t *result);

/* One whole run: prepare, `meter`, conclude, and the thread's CPU state put back. Errors are
 * reported. */
enum status workload_run_once(struct workload *workload, struct thread *thread,
                              workload_meter *meter, void *state);

#endif
