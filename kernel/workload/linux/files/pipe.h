/* Pipes, named or not, and pairs of local sockets, which are a pipe each way. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_PIPE_H
#define KERNEL_WORKLOAD_LINUX_FILES_PIPE_H

#include "kernel/workload/linux/files/open_file.h"

#define PIPE_CAPACITY (64 * KIB)

extern const struct file_type pipe_type;

/* `flags` may have O_NONBLOCK. */
void pipe_create(struct open_file *ends[2], unsigned flags);

/* With `keeps_messages`, each read gives what one write gave. */
void socket_pair_create(struct open_file *ends[2], unsigned flags, bool keeps_messages);

/* One that is joined to nothing. */
struct open_file *socket_create(unsigned flags);

bool socket_keeps_messages(const struct open_file *file);

void pipe_shut_down(struct open_file *file, bool reading, bool writing);

/* How many bytes wait to be read. */
uint64_t pipe_waiting(const struct open_file *file);

/* Whether a named pipe has, or has had, a reader and a writer. */
bool pipe_has_met(const struct open_file *file);

#endif
