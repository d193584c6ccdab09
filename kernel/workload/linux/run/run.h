/* One run of a program: the way in and out, and what must be told about it afterwards. */
#ifndef KERNEL_WORKLOAD_LINUX_RUN_RUN_H
#define KERNEL_WORKLOAD_LINUX_RUN_RUN_H

#include "arch/paging.h"
#include "kernel/log/status.h"
#include "kernel/workload/linux/run/abi.h"

/* Each run starts with this zeroed, but for the first four. */
extern struct run {
    enum page_size page_size;
    bool is_rehearsal; /* it may ask the host for files, and is no measurement as a rule */
    bool ends_at_second_task, ends_at_date_jump;
    bool had_second_task, needs_longer_turns;
    uint64_t random;
    bool saw_date_jump, switched_counters;
    bool read_clock, read_real_tsc, set_timer, was_preempted, was_refused_memory,
        left_others_running;
    char missing_file[128]; /* the last that it looked for in vain */

    enum status status;
    char ending[256]; /* unless that is STATUS_OK: what it did, to follow its name */
} run;

/* Calls `function`, and returns when that does or when anything calls run_end(). All of this
 * folder's code runs inside it, with the thread in GS. */
void run_enter(void (*function)(void *argument), void *argument);
_Noreturn void run_end(enum status status, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* For a CPU that finds the run ended by another. */
_Noreturn void run_leave(void);

/* Bytes that look random, and are the same in every run. */
void run_random(void *bytes, size_t size);

/* Remarks complete the program's name, and each is made once for all of a command's runs. */
void remarks_clear(void);
void remark(const char *pattern, ...) PRINTF_LIKE(1, 2);
void remarks_report(const char *program);

/* Remarks that the program asked for something that we lack, and returns `-error`. */
int64_t lacking(int error, const char *pattern, ...) PRINTF_LIKE(2, 3);

#endif
