/* Whoever resets, saves and migrates the machine for `check --life-cycle`, on the serial line. */
#ifndef KERNEL_CHECK_OPERATOR_H
#define KERNEL_CHECK_OPERATOR_H

#include "lib/base.h"

enum step {
    STEP_START, /* has this boot followed a reset, or is one to be prepared? */
    STEP_RESTORE,
    STEP_MIGRATION,
};

enum answer {
    ANSWER_DONE,
    ANSWER_PREPARE,
    ANSWER_LEAVE_OUT,
    ANSWER_NONE, /* in OPERATOR_MINUTES */
};

#define OPERATOR_MINUTES 30

/* Needs a serial console. It touches no register of the PMU, and stays in ring 0. */
enum answer operator_ask(enum step step);

/* Ends the log, and halts. */
_Noreturn void operator_await_reset(void);

#endif
