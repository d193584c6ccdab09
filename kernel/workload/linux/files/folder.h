/* Folders, whose names come from the host, from the --files and from the program. */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_FOLDER_H
#define KERNEL_WORKLOAD_LINUX_FILES_FOLDER_H

#include "kernel/request/files.h"
#include "kernel/workload/linux/files/node.h"

/* For each run. It makes a new root. `program` is NULL unless that is one of the image's files,
 * which is then found under `program_name`. */
void folders_reset(const struct file *program, const char *program_name);

struct node *folder_root(void);

/* Every name that the run has come to, linked by `next_made`. */
const struct entry *folders_entries(void);

/* NULL if there is no such name. */
struct node *folder_find(struct node *folder, const char *name);

/* Gives `name` to `node`, or with NULL to nothing. A node that had it loses it. */
void folder_set(struct node *folder, const char *name, struct node *node);

/* The same for a node that is no part of the program's doing, and so dates nothing. Returns it. */
struct node *folder_add(struct node *folder, const char *name, struct node *node);

/* Makes the list from `first` whole, in the host's order. Returns 0 or a negated error number. */
int64_t folder_list(struct node *folder);

static inline bool entry_exists(const struct entry *entry)
{
    return entry->node || entry->is_on_host;
}

uint64_t entry_inode(const struct entry *entry);

/* NULL if the host has no such path. */
struct node *node_of_host(const char *path);

/* The --file with the base name of `path`, or NULL. */
struct node *node_of_given_file(const char *path);

/* The same, for a path that the host lacks. `folder` is NULL if it lacks that too. */
struct node *stand_in_at(const char *path, const struct node *folder);

/* Makes such a node a file of its folder like any other. */
void folder_adopt(struct node *stand_in);

#endif
