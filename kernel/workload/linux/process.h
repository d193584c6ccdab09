/* A running program, and the ways into and out of ring 3. */
#ifndef KERNEL_WORKLOAD_LINUX_PROCESS_H
#define KERNEL_WORKLOAD_LINUX_PROCESS_H

#include "kernel/log/status.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/space.h"
#include "kernel/workload/thread.h"

#define USER_STACK_SIZE (8 * MIB)
#define USER_STACK_TOP  UINT64_C(0x7ffffffff000)

#define SIGNAL_COUNT 64

/* Each run is a new one. */
struct process {
    const struct file *file;
    struct space *space;
    struct unknown_calls *unknown_calls; /* of all the runs */
    struct descriptors descriptors;
    uint64_t heap_start, heap_end; /* brk's */
    uint64_t elapsed_ns, random;
    bool read_clock;
    char missing_file[128]; /* the last that it looked for */

    uint64_t blocked_signals, pending_signals;
    struct signal_action {
        uint64_t handler, flags, restorer, mask;
    } signal_actions[SIGNAL_COUNT];

    enum status status;
    char ending[256]; /* unless that is STATUS_OK: what it did, to follow its name */
};

/* Makes `process` current on the calling CPU and turns system calls on; and undoes that. */
void process_attach(struct thread *thread, struct process *process);
void process_detach(void);

/* For system calls and for preparing a run. After a fault in ring 3, GS is the program's. */
#define current (((const struct thread __seg_gs *)0)->process)

/* A workload's entry. It returns when a system call uses process_end(). */
void process_enter(uint64_t entry, uint64_t stack);
_Noreturn void process_end(enum status status, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* Bytes that look random, and are the same in every run. */
void process_random(void *bytes, size_t size);

#endif
