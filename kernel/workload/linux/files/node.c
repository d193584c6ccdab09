#include "kernel/workload/linux/files/node.h"

#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/clock.h"
#include "kernel/workload/linux/run/pool.h"
#include "lib/format.h"
#include "lib/libc.h"

#define OWNER_SHIFT 6
#define GROUP_SHIFT 3
#define ANY_EXECUTE 0111

static uint64_t last_inode;

void nodes_reset(void)
{
    last_inode = 0;
    contents_reset();
}

struct node *node_create(uint32_t mode)
{
    struct node *node = POOL_NEW(struct node);

    *node = (struct node){
        .mode = mode,
        .user = view_caller()->user,
        .group = view_caller()->group,
        .inode = ++last_inode,
        .modified = clock_epoch(),
        .has_whole_list = true,
    };
    return node;
}

void node_hold(struct node *node)
{
    if (node)
        node->users++;
}

void node_drop(struct node *node)
{
    if (!node)
        return;
    node->users--;
    node_collect(node);
}

void node_collect(struct node *node)
{
    if (!node->users && !node->links && node->content.frames)
        content_resize(node, 0);
}

bool node_permits(const struct node *node, unsigned wanted)
{
    const struct caller *caller = view_caller();
    unsigned shift = node->user == caller->user                                ? OWNER_SHIFT
                     : node->group == caller->group || node->has_callers_group ? GROUP_SHIFT
                                                                               : 0;

    if (caller->user == 0)
        return !(wanted & MAY_EXECUTE) || node->mode & ANY_EXECUTE ||
               node_type(node) == NODE_FOLDER;
    return !(wanted & ~(node->mode >> shift));
}

void node_announce(struct node *node)
{
    node->changes++;
    queue_wake_all(&node->waiters);
    queue_wake_all(&polling_queue);
}

/* The root is the one folder that has no entry. */
bool node_path(const struct node *node, char *path, size_t size)
{
    char *start = path + size - 1;

    *start = '\0';
    for (; node->entry; node = node->entry->folder) {
        size_t length = strlen(node->entry->name);

        if (length >= (size_t)(start - path))
            return false;
        start = memcpy(start - length, node->entry->name, length);
        *--start = '/';
    }
    if (*start)
        memmove(path, start, strlen(start) + 1);
    else
        format(path, size, "/");
    return node_type(node) == NODE_FOLDER;
}
