/* The system calls, each with the contract of its man page, and what several of them need. */
#ifndef KERNEL_WORKLOAD_LINUX_CALLS_CALLS_H
#define KERNEL_WORKLOAD_LINUX_CALLS_CALLS_H

#include "kernel/workload/linux/files/path.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/user.h"

/* By number, or NULL. mk/kernel.mk makes the list from Linux's header. */
#define MAX_CALL_NAMES 1024
extern const char *const system_call_names[MAX_CALL_NAMES];

int64_t system_call_dispatch(uint32_t number, const uint64_t *argument);

/* The current process's, or NULL if the descriptor is not open. */
struct open_file *file_at(uint32_t descriptor);

/* Gives it the lowest free descriptor. `flags` may have O_CLOEXEC. */
int64_t file_install(struct open_file *file, unsigned flags);

/* Gives both ends descriptors, and writes those at `address`. */
int64_t file_install_pair(struct open_file *ends[2], unsigned flags, uint64_t address);

/* One that is free among the flags of open(). */
#define TRANSFER_NO_SIGNAL O_NOCTTY

/* Reads or writes, through `count` iovecs at `vector` or through one buffer. `flags` may have
 * O_NONBLOCK, and TRANSFER_NO_SIGNAL against SIGPIPE. */
int64_t file_transfer_vector(struct open_file *file, bool writes, uint64_t vector, uint64_t count,
                             unsigned flags);
int64_t file_transfer(struct open_file *file, bool writes, uint64_t buffer, uint64_t size,
                      unsigned flags);

/* The path at `address`, from the folder of `descriptor`. `flags` may have AT_SYMLINK_NOFOLLOW and,
 * for the node, AT_EMPTY_PATH. */
int64_t place_at(int descriptor, uint64_t address, unsigned flags, struct place *place);
int64_t node_at(int descriptor, uint64_t address, unsigned flags, struct node **node);

/* Whether a name may be added to or removed from the folder: 0 or a negated error number. */
int64_t folder_check_writable(const struct node *folder);

/* A timespec, or with 1,000 `ns_per_fraction` a timeval. */
struct moment {
    uint64_t seconds, fraction;
};

#define NS_PER_US 1000
#define NS_PER_MS 1000000

struct moment moment_of(uint64_t ns, uint64_t ns_per_fraction);
int64_t moment_read(uint64_t address, uint64_t ns_per_fraction, uint64_t *ns);

uint64_t deadline_of(uint64_t ns, bool is_absolute, uint32_t clock);

/* The deadline in the timespec at `address`; NEVER if that is 0. */
int64_t deadline_read(uint64_t address, bool is_absolute, uint32_t clock, uint64_t *deadline);

/* Sets a timer from an itimerspec or itimerval, unless `address` is 0, and writes what it had. */
int64_t timer_exchange(struct timer *timer, uint64_t address, uint64_t old_address,
                       uint64_t ns_per_fraction, bool is_absolute, uint32_t clock);

/* For ppoll() and its like: the set at `address`, unless that is 0, is the mask meanwhile. */
int64_t mask_borrow(uint64_t address, uint64_t size);

#define CALL(name, function) system_call function;
#define SAME_AS(name, function, ...)
#define ANSWER(name, value)
#include "kernel/workload/linux/calls/calls.def"
#undef CALL
#undef SAME_AS
#undef ANSWER

#endif
