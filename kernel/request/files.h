/* The files that came with the boot or were uploaded since: a flat, read-only list. */
#ifndef KERNEL_REQUEST_FILES_H
#define KERNEL_REQUEST_FILES_H

#include "kernel/machine/boot_info.h"
#include "lib/problem.h"

struct file {
    const char *name; /* a base name */
    const uint8_t *data;
    size_t size;
    bool from_archive;
};

/* A module with no name is a cpio archive of files or, failing that, bareperf.conf itself. */
bool files_add_modules(const struct boot_info *boot, struct problem *problem);

/* The name and the data must stay. A file hides an earlier one of the same name. */
bool files_add(struct file file, struct problem *problem);
bool files_add_archive(const void *archive, size_t size, struct problem *problem);

/* By the base name of `path`: the exact name, else one in other letter case, else NULL. */
const struct file *files_find(const char *path);

/* files_find(), with a problem where that gives NULL. */
const struct file *files_require(const char *path, struct problem *problem);

/* A text file of at most `limit` bytes, however an editor saved it, as UTF-8 in scratch memory. */
const char *files_decode_text(const struct file *file, size_t limit, struct problem *problem);

/* For listing: NULL past the last. */
const struct file *files_at(size_t index);

size_t files_count(void);

/* Forgets every file after the first `count`. */
void files_truncate(size_t count);

#endif
