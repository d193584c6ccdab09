#ifndef KERNEL_MACHINE_FAULT_H
#define KERNEL_MACHINE_FAULT_H

#include "kernel/workload/workload.h"

/*
 * Reports the cause, the function and the registers. `workload` is NULL when the image's own code
 * faulted. Returns STATUS_TIMED_OUT if it was the time limit that struck, else STATUS_FAULT.
 */
enum status report_fault(const struct fault *fault, const struct workload *workload);

#endif
