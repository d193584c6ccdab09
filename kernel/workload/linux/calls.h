/* The system calls, with Linux's contracts for a process that is alone on a read-only disk. */
#ifndef KERNEL_WORKLOAD_LINUX_CALLS_H
#define KERNEL_WORKLOAD_LINUX_CALLS_H

#include "kernel/workload/linux/abi.h"

/* By number, or NULL. mk/kernel.mk makes the list from Linux's header. */
#define MAX_CALL_NAMES 1024
extern const char *const system_call_names[MAX_CALL_NAMES];

/* From entry.asm. */
int64_t system_call_dispatch(uint64_t rax, const uint64_t *argument);

/* The calls that a program made and the table lacks. Starts out zeroed. */
struct unknown_calls {
    uint32_t numbers[64];
    unsigned count, reported;
};

/* Names those that are new. */
void unknown_calls_report(struct unknown_calls *unknown, const char *program);

#define CALL(name, function) system_call function;
#define ANSWER(name, value)
#include "kernel/workload/linux/calls.def"
#undef CALL
#undef ANSWER

#endif
