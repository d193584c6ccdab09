/* System calls that add, move and remove names. */
#include <linux/fs.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/pipe.h"
#include "kernel/workload/linux/run/pool.h"
#include "lib/format.h"
#include "lib/libc.h"

static int64_t find_free_place(int descriptor, uint64_t address, struct place *place)
{
    int64_t error = place_at(descriptor, address, AT_SYMLINK_NOFOLLOW, place);

    if (error)
        return error;
    place_drop_stand_in(place);
    if (place->node)
        return -EEXIST;
    run.missing_file[0] = '\0';
    return folder_check_writable(place->folder);
}

static int64_t create_at(int descriptor, uint64_t address, uint32_t mode, struct node **node)
{
    struct place place;
    int64_t error = find_free_place(descriptor, address, &place);

    if (error)
        return error;
    *node = node_create(mode);
    (*node)->modified = clock_date_of_change();
    (*node)->was_written = true;
    folder_set(place.folder, place.name, *node);
    return 0;
}

static uint32_t masked(uint64_t mode)
{
    return mode & MODE_BITS & ~current->process->umask;
}

int64_t sys_mkdirat(const uint64_t *argument)
{
    struct node *node;

    return create_at((int)argument[0], argument[1], NODE_FOLDER | masked(argument[2]), &node);
}

int64_t sys_mknodat(const uint64_t *argument)
{
    uint32_t type = argument[2] & MODE_TYPE ? argument[2] & MODE_TYPE : NODE_FILE;
    struct node *node;

    if (type != NODE_FILE && type != NODE_FIFO)
        return lacking(EPERM, "asked mknod for a device or a socket");
    int64_t error = create_at((int)argument[0], argument[1], type | masked(argument[2]), &node);

    if (!error && type == NODE_FIFO)
        node->type = &pipe_type;
    return error;
}

int64_t sys_symlinkat(const uint64_t *argument)
{
    struct node *node;
    int64_t error = user_check_string(argument[0], PATH_MAX);

    if (!error && !*(const char *)argument[0])
        return -ENOENT;
    if (!error && !(error = create_at((int)argument[1], argument[2], NODE_LINK | 0777, &node)))
        node->target = pool_copy_text((const char *)argument[0]);
    return error;
}

/* To --keep, a file under a new name is a file that was written. */
static int64_t mark_moved(struct node *node)
{
    node->was_written = true;
    return node_type(node) == NODE_FILE ? content_load(node) : 0;
}

int64_t sys_linkat(const uint64_t *argument)
{
    unsigned flags = argument[4];
    struct node *node;
    struct place place;
    int64_t error = node_at((int)argument[0], argument[1],
                            flags | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW), &node);

    if (error || (error = find_free_place((int)argument[2], argument[3], &place)))
        return error;
    if (node_type(node) == NODE_FOLDER)
        return -EPERM;
    if (!(error = mark_moved(node)))
        folder_set(place.folder, place.name, node);
    return error;
}

static bool is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* A slash at a path's end makes place_at() follow a link there. */
static bool ends_in_link(int descriptor, uint64_t address)
{
    char path[PATH_MAX];
    size_t length = strlen(format(path, sizeof(path), "%s", (const char *)address));
    struct node *start = *path == '/' || descriptor == AT_FDCWD ? current->process->folder
                                                                : file_at(descriptor)->node;
    struct node *node;

    while (length > 1 && path[length - 1] == '/')
        path[--length] = '\0';
    return !path_find(start, path, false, &node) && node_type(node) == NODE_LINK;
}

static int64_t find_removable(int descriptor, uint64_t address, struct place *place)
{
    int64_t error = place_at(descriptor, address, AT_SYMLINK_NOFOLLOW, place);

    if (error || !place->node)
        return error ? error : -ENOENT;
    if ((error = folder_check_writable(place->folder)))
        return error;
    if (place->ends_in_slash && ends_in_link(descriptor, address))
        return -ENOTDIR;
    return is_dots(place->name) ? -EINVAL : 0;
}

/* Whether `node` can go, for something that is or is not a folder. */
static int64_t check_replaceable(struct node *node, bool as_folder)
{
    if ((node_type(node) == NODE_FOLDER) != as_folder)
        return as_folder ? -ENOTDIR : -EISDIR;
    int64_t error = as_folder ? folder_list(node) : 0;

    for (const struct entry *entry = node->first; entry && !error; entry = entry->next)
        if (entry_exists(entry))
            error = -ENOTEMPTY;
    return error;
}

static void replace(const struct place *place, struct node *node)
{
    if (place->node && node_type(place->node) == NODE_FOLDER)
        place->node->links = 0;
    folder_set(place->folder, place->name, node);
}

int64_t sys_unlinkat(const uint64_t *argument)
{
    struct place place;
    int64_t error = find_removable((int)argument[0], argument[1], &place);

    if (!error && !(error = check_replaceable(place.node, argument[2] & AT_REMOVEDIR)))
        replace(&place, NULL);
    return error;
}

static bool is_within(const struct node *folder, const struct node *outer)
{
    while (folder != outer && folder->entry)
        folder = folder->entry->folder;
    return folder == outer;
}

int64_t sys_renameat2(const uint64_t *argument)
{
    unsigned flags = argument[4];
    struct place from, to;

    if (flags & ~RENAME_NOREPLACE)
        return lacking(EINVAL, "gave renameat2 the flags %#x", flags);
    int64_t error = find_removable((int)argument[0], argument[1], &from);

    if (error || (error = place_at((int)argument[2], argument[3], AT_SYMLINK_NOFOLLOW, &to)) ||
        (error = folder_check_writable(to.folder)))
        return error;
    run.missing_file[0] = '\0';
    place_drop_stand_in(&to);
    if (to.ends_in_slash && node_type(from.node) != NODE_FOLDER)
        return -ENOTDIR;
    if (to.node && (flags || to.node == from.node))
        return flags ? -EEXIST : 0;
    if (is_dots(to.name) || is_within(to.folder, from.node))
        return -EINVAL;
    if ((to.node && (error = check_replaceable(to.node, node_type(from.node) == NODE_FOLDER))) ||
        (error = mark_moved(from.node)))
        return error;
    replace(&to, from.node);
    folder_set(from.folder, from.name, NULL);
    return 0;
}
