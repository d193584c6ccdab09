/*
 * Files of every type, as a run sees them. Each run makes its own nodes from the host's answers as
 * it comes to them, so whatever it changes is gone when the pool is reset.
 */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_NODE_H
#define KERNEL_WORKLOAD_LINUX_FILES_NODE_H

#include "kernel/workload/linux/run/abi.h"
#include "kernel/workload/linux/run/queue.h"

/* The top bits of a mode. Shifted down, they are a d_type. */
enum node_type {
    NODE_FIFO = 0010000,
    NODE_DEVICE = 0020000,
    NODE_FOLDER = 0040000,
    NODE_FILE = 0100000,
    NODE_LINK = 0120000,
    NODE_SOCKET = 0140000,
};

#define MODE_TYPE       0170000
#define MODE_TYPE_SHIFT 12
#define MODE_BITS       07777

enum permission {
    MAY_EXECUTE = 1,
    MAY_WRITE = 2,
    MAY_READ = 4,
};

/* A file's bytes: those that it started with, but for the pages that have frames. */
struct content {
    const uint8_t *original;
    uint64_t original_size;
    bool is_on_host; /* `original` is still to be fetched */
    uint64_t *frames, frame_capacity;
};

/* A name in a folder. It stays when its node is removed, so that a listing can go on. */
struct entry {
    struct node *folder, *node;
    bool is_on_host; /* `node` is still to be looked up */
    bool is_listed;  /* it is in its folder's list */
    uint8_t listed_type;
    struct entry *next, *next_in_bucket, *next_made;
    char name[];
};

struct node {
    uint32_t mode, user, group, links;
    uint64_t inode, size, modified;
    uint32_t users;            /* open files and mappings */
    const struct entry *entry; /* its latest name, or NULL */
    const char *host_path;     /* NULL unless the host has it */
    bool was_written;
    bool is_stand_in;       /* a --file, in a folder that has no such name, and not yet written */
    bool has_callers_group; /* as one of the caller's further groups */

    struct content content; /* of a file */
    struct lock *locks;

    struct entry *first, *last; /* of a folder */
    bool has_whole_list;
    /* For a folder such as /proc: makes up the node of a name each time, or returns NULL. */
    struct node *(*make_up)(struct node *folder, const char *name);

    const char *target;           /* of a link */
    struct node *leads_to;        /* of one like /proc/self/exe, whatever its text says */
    const struct file_type *type; /* how to open a device or a stream */
    struct pipe *pipe;

    struct queue waiters;
    uint64_t changes; /* how often those were woken */
};

static inline enum node_type node_type(const struct node *node)
{
    return node->mode & MODE_TYPE;
}

/* For each run. */
void nodes_reset(void);

/* The caller's own, with no name yet. */
struct node *node_create(uint32_t mode);

void node_hold(struct node *node);
void node_drop(struct node *node);

/* Frees the content of one that has neither a name nor a user. */
void node_collect(struct node *node);

/* `wanted` is of enum permission. */
bool node_permits(const struct node *node, unsigned wanted);

/* Wakes those who wait for the node to become readable, writable or unlocked. */
void node_announce(struct node *node);

/* Writes the path of its latest name, and returns false if it has none or there is no room. */
bool node_path(const struct node *node, char *path, size_t size);

#endif
