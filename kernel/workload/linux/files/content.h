/* The bytes of regular files. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_CONTENT_H
#define KERNEL_WORKLOAD_LINUX_FILES_CONTENT_H

#include "kernel/workload/linux/files/node.h"

/* Of all files together, at any moment. More ends the run. */
#define MAX_BYTES_WRITTEN GIB

#define MAX_FILE_SIZE (64 * GIB)

void contents_reset(void);

/* Makes `original` ready, and returns 0 or a negated error number. The others need it done. */
int64_t content_load(struct node *node);

/* Returns how many of the bytes the file has. */
uint64_t content_read(const struct node *node, uint64_t offset, void *bytes, uint64_t size);
void content_write(struct node *node, uint64_t offset, const void *bytes, uint64_t size);

/* To 0, it needs no content_load(). */
void content_resize(struct node *node, uint64_t size);

/* The page at `offset`, with one more user. Stores to a `shared` one change the file; any other
 * must be copied first unless it has only that user. */
uint64_t content_frame(struct node *node, uint64_t offset, bool shared);

/* Whether `original` is still all of it. */
static inline bool content_is_original(const struct node *node)
{
    return !node->content.frames && node->size == node->content.original_size;
}

/* For a node of zeros: gives it one large frame at `offset`, unless it has a small one there. */
void content_prefer_large_frame(struct node *node, uint64_t offset);

#endif
