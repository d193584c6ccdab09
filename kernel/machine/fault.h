/* Turns an exception into an error that names its cause and its place. */
#ifndef KERNEL_MACHINE_FAULT_H
#define KERNEL_MACHINE_FAULT_H

#include "arch/memory.h"
#include "arch/traps.h"
#include "kernel/log/status.h"
#include "kernel/machine/symbols.h"

/* The user's code that was running. */
struct fault_site {
    const char *name;
    const struct object *object;
    struct memory_range stack;
    uint64_t limit_us;
};

/*
 * Reports the cause, the function and the registers. `site` is NULL when the image's own code
 * faulted. Returns STATUS_TIMED_OUT if it was the time limit that struck, else STATUS_FAULT.
 */
enum status log_fault(const struct fault *fault, const struct fault_site *site);

#endif
