/* What `stat` and `record` measure, whatever its form. */
#ifndef KERNEL_WORKLOAD_WORKLOAD_H
#define KERNEL_WORKLOAD_WORKLOAD_H

#include "kernel/log/status.h"
#include "kernel/machine/symbols.h"
#include "kernel/request/files.h"
#include "kernel/workload/thread.h"

#define DEFAULT_WORKLOAD "mix"

struct workload {
    const char *name;

    /* The rest is filled in by the form's `load`, and may stay 0 where not needed. */

    /* Called in the window on a thread's stack, so it lies in the image or the lowest GiB. */
    uint64_t entry;
    uint64_t arguments[2];
    const struct object *object;
    bool user_mode;                      /* its own code runs in ring 3, and events default to :u */
    struct memory_range user_stack;      /* the one that it then uses */
    struct memory_range privileged_code; /* the user's own in ring 0, which may change anything */
    void *state;

    /* Before each run, outside the window: restores the data and runs the set-up. */
    enum status (*prepare)(struct workload *workload, struct thread *thread);
    /* After each run, even one cut short (`finished` false). Output is shown only if `first`.
     * STATUS_FAILED lets the measurement go on; any other error ends it. */
    enum status (*conclude)(struct workload *workload, struct thread *thread, bool first,
                            bool finished);

    /* Set by code that faults in order to end a run: what the workload did, and what that means. */
    const char *ending;
    enum status ending_status;

    uint64_t runs;
    enum status verdict; /* STATUS_FAILED once `conclude` has said so */
};

/* A kind of workload. Errors are reported by `load`, which uses scratch memory. */
struct workload_form {
    bool (*recognises)(const char *name, const struct file *file);
    enum status (*load)(struct workload *workload, const struct file *file, int argc, char **argv);
};

/* Forms are asked in the alphabetical order of their names. `builtin` comes first, and takes every
 * word that names no file, so no other form gets a NULL `file`. */
#define WORKLOAD_FORM(name, recognises, load)                                                      \
    __attribute__((                                                                                \
        used, aligned(8),                                                                          \
        section(".workload_forms." #name))) static const struct workload_form name##_form = {      \
        recognises, load}

/* argv[0] names a file or a built-in workload; with no words it is the default. `workload` starts
 * out zeroed. */
enum status workload_load(struct workload *workload, int argc, char **argv);

/* Always mapped; call chains stay within it. */
static inline struct memory_range workload_stack(const struct workload *workload,
                                                 const struct thread *thread)
{
    return workload->user_mode ? workload->user_stack : thread->stack;
}

/* For `prepare` and `conclude`: calls one of the workload's functions, and reports a fault. */
enum status workload_call(const struct workload *workload, struct thread *thread, uint64_t entry,
                          uint64_t first, uint64_t second, uint64_t *result);

/* Starts and stops the counters round thread_call(), and returns what that returned. */
typedef bool workload_meter(void *state, struct call *call);

/* One whole run: prepare, `meter`, conclude, and the thread's CPU state put back. Errors are
 * reported. */
enum status workload_run_once(struct workload *workload, struct thread *thread,
                              workload_meter *meter, void *state);

#endif
