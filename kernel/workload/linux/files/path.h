/* From a path to a node, as in path_resolution(7). */
#ifndef KERNEL_WORKLOAD_LINUX_FILES_PATH_H
#define KERNEL_WORKLOAD_LINUX_FILES_PATH_H

#include <linux/limits.h>

#include "kernel/workload/linux/files/node.h"

struct place {
    struct node *folder; /* NULL for a --file under a folder that does not exist */
    char name[NAME_MAX + 1];
    struct node *node; /* NULL if only the last name is missing */
    bool ends_in_slash;
};

/* `follow` is about a link at the end. Returns 0 or a negated error number. */
int64_t path_find_place(struct node *start, const char *path, bool follow, struct place *place);

/* The same, where the node must exist. */
int64_t path_find(struct node *start, const char *path, bool follow, struct node **node);

/* For a call that is to make the name: a --file that only stands in there is not in its way. */
static inline void place_drop_stand_in(struct place *place)
{
    if (place->node && place->node->is_stand_in)
        place->node = NULL;
}

/* Whether it lies where the distribution's files do, and not the user's. */
bool path_is_the_systems(const char *path);

#endif
