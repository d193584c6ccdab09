/* What a descriptor stands for, and its duplicates share. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_OPEN_FILE_H
#define KERNEL_WORKLOAD_LINUX_FILES_OPEN_FILE_H

#include <linux/fcntl.h>
#include <linux/poll.h>

#include "kernel/workload/linux/files/node.h"

struct open_file {
    const struct file_type *type;
    struct node *node;
    unsigned flags; /* the access mode, and those such as O_APPEND and O_NONBLOCK */
    unsigned references;
    uint64_t position;
    uint64_t serial; /* no other has had it in this run */
    void *state;     /* the type's */
};

/*
 * `read` and `write` get memory that is there, and return a count or a negated error number. They
 * never wait, but say -EAGAIN and later announce the node. Any function may be NULL.
 */
struct file_type {
    bool is_seekable;
    bool poll_takes_input; /* from the host, so it is for those who want to read */
    int64_t (*open)(struct open_file *file);
    int64_t (*read)(struct open_file *file, void *bytes, uint64_t size);
    int64_t (*write)(struct open_file *file, const void *bytes, uint64_t size);
    unsigned (*poll)(const struct open_file *file); /* without it, all is ready at once */
    void (*close)(struct open_file *file);
};

extern const struct file_type regular_type, folder_type;

void open_files_reset(void);

/* With one reference. It does not call the type's `open`. */
struct open_file *open_file_create(const struct file_type *type, struct node *node, unsigned flags);
void open_file_release(struct open_file *file);

/* POLLIN, POLLOUT and so on. */
unsigned open_file_poll(const struct open_file *file, unsigned wanted);

static inline bool open_file_reads(const struct open_file *file)
{
    return file && !(file->flags & O_PATH) && (file->flags & O_ACCMODE) != O_WRONLY;
}

static inline bool open_file_writes(const struct open_file *file)
{
    return file && !(file->flags & O_PATH) && (file->flags & O_ACCMODE) != O_RDONLY;
}

#endif
