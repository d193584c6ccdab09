#ifndef KERNEL_LOG_STATUS_H
#define KERNEL_LOG_STATUS_H

/* How a command ended. The values are the exit statuses of the public interface. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1, /* an expectation, a check or the workload's own result */
    STATUS_BAD_REQUEST = 2,
    STATUS_FAULT = 3,
    STATUS_UNAVAILABLE = 77,
    STATUS_TIMED_OUT = 124,
};

/* The one that a run with both ends with: a fault, a time-out, a bad request, a failure, no PMU. */
static inline enum status status_worse(enum status a, enum status b)
{
    static const enum status worst_first[] = {STATUS_FAULT, STATUS_TIMED_OUT, STATUS_BAD_REQUEST,
                                              STATUS_FAILED, STATUS_UNAVAILABLE};

    for (unsigned i = 0; i < sizeof(worst_first) / sizeof(worst_first[0]); i++)
        if (a == worst_first[i] || b == worst_first[i])
            return worst_first[i];
    return STATUS_OK;
}

#endif
