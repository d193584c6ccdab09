/* System calls that follow a path and change no name, and open(). */
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/pipe.h"
#include "kernel/workload/linux/files/view.h"
#include "lib/libc.h"

#define KEPT_FLAGS (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_NOATIME | O_PATH)

int64_t place_at(int descriptor, uint64_t address, unsigned flags, struct place *place)
{
    const char *path = (const char *)address;
    struct node *start = current->process->folder;
    int64_t error = user_check_string(address, PATH_MAX);

    if (error)
        return error;
    if (*path != '/' && descriptor != AT_FDCWD) {
        if (!file_at(descriptor))
            return -EBADF;
        start = file_at(descriptor)->node;
    }
    return path_find_place(start, path, !(flags & AT_SYMLINK_NOFOLLOW), place);
}

int64_t node_at(int descriptor, uint64_t address, unsigned flags, struct node **node)
{
    struct place place;

    if (flags & AT_EMPTY_PATH && (!address || user_check_string(address, 1) == 0)) {
        const struct open_file *file = file_at(descriptor);

        *node = file ? file->node : current->process->folder;
        return file || (descriptor == AT_FDCWD && address) ? 0 : -EBADF;
    }
    int64_t error = place_at(descriptor, address, flags, &place);

    *node = error ? NULL : place.node;
    return error || *node ? error : -ENOENT;
}

int64_t folder_check_writable(const struct node *folder)
{
    if (view_is_sealed() || !folder)
        return view_is_sealed() ? -EROFS : -ENOENT;
    if (folder->make_up || !node_permits(folder, MAY_WRITE))
        return -EACCES;
    return folder->links ? 0 : -ENOENT;
}

static int64_t create_file(struct place *place, unsigned flags, uint32_t mode)
{
    bool is_unnamed = flags & __O_TMPFILE;
    int64_t error = place->ends_in_slash && !is_unnamed
                        ? -EISDIR
                        : folder_check_writable(is_unnamed ? place->node : place->folder);

    run.missing_file[0] = '\0';
    if (error)
        return error;
    place->node = node_create(NODE_FILE | (mode & MODE_BITS & ~current->process->umask));
    content_resize(place->node, 0);
    if (!is_unnamed)
        folder_set(place->folder, place->name, place->node);
    return 0;
}

static int64_t check_opening(const struct node *node, unsigned flags)
{
    unsigned access = flags & O_ACCMODE;
    bool writes = access != O_RDONLY || flags & O_TRUNC;

    if (flags & O_DIRECTORY && node_type(node) != NODE_FOLDER)
        return -ENOTDIR;
    if (flags & O_PATH)
        return 0;
    if (node_type(node) == NODE_LINK)
        return -ELOOP;
    if (node_type(node) == NODE_FOLDER && (writes || flags & O_CREAT))
        return -EISDIR;
    if (writes && node_type(node) == NODE_FILE && view_is_sealed() && node->links)
        return -EROFS;
    if (!node_permits(node, (writes ? MAY_WRITE : 0) | (access != O_WRONLY ? MAY_READ : 0)))
        return -EACCES;
    if (node->type || node_type(node) == NODE_FILE || node_type(node) == NODE_FOLDER)
        return 0;
    if (node->host_path)
        remark("opened '%.150s', but the host's devices, pipes and sockets are out of reach",
               node->host_path);
    return -ENXIO;
}

/* A named pipe opens once it has both a reader and a writer. The file waits in the call's state. */
static int64_t finish_opening(struct open_file *file, unsigned flags)
{
    if (file->type != &pipe_type || flags & O_NONBLOCK || pipe_has_met(file))
        return file_install(file, flags);
    int64_t error = task_wait(&file->node->waiters, NEVER, ERESTARTSYS);

    current->call.done = (uint64_t)file;
    if (error != -EWAITING)
        open_file_release(file);
    return error;
}

static int64_t open_node(struct node *node, unsigned flags)
{
    const struct file_type *type = node_type(node) == NODE_FOLDER    ? &folder_type
                                   : node->type && !(flags & O_PATH) ? node->type
                                                                     : &regular_type;
    struct open_file *file = open_file_create(type, node, flags & KEPT_FLAGS);
    int64_t error = type->open ? type->open(file) : 0;

    if (error) {
        open_file_release(file);
        return error;
    }
    if (node->is_stand_in && node->entry && open_file_writes(file))
        folder_adopt(node);
    if (flags & O_TRUNC && !(flags & O_PATH) && node_type(node) == NODE_FILE)
        content_resize(node, 0);
    return finish_opening(file, flags);
}

int64_t sys_openat(const uint64_t *argument)
{
    unsigned flags = argument[2];
    bool must_be_new = flags & O_CREAT && flags & O_EXCL;
    struct place place;

    if (current->call.done)
        return finish_opening((struct open_file *)current->call.done, flags);
    int64_t error = place_at((int)argument[0], argument[1],
                             flags & O_NOFOLLOW || must_be_new ? AT_SYMLINK_NOFOLLOW : 0, &place);

    if (error)
        return error == -ENOENT && flags & O_CREAT && view_is_sealed() ? -EROFS : error;
    if (must_be_new || (flags & O_CREAT && !place.folder))
        place_drop_stand_in(&place);
    if (place.node && must_be_new)
        return -EEXIST;
    if (place.node ? flags & __O_TMPFILE : flags & O_CREAT)
        error = create_file(&place, flags, argument[3]);
    else
        error = place.node ? check_opening(place.node, flags) : -ENOENT;
    return error ? error : open_node(place.node, flags);
}

int64_t sys_faccessat2(const uint64_t *argument)
{
    uint32_t wanted = argument[2];
    struct node *node;
    int64_t error = wanted > (MAY_READ | MAY_WRITE | MAY_EXECUTE)
                        ? -EINVAL
                        : node_at((int)argument[0], argument[1], argument[3], &node);

    if (error)
        return error;
    if (wanted & MAY_WRITE && view_is_sealed() && !node->type)
        return -EROFS;
    return node_permits(node, wanted) ? 0 : -EACCES;
}

int64_t sys_readlinkat(const uint64_t *argument)
{
    struct node *node;
    int64_t error =
        node_at((int)argument[0], argument[1], AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, &node);

    if (error || node_type(node) != NODE_LINK || (int)argument[3] <= 0)
        return error ? error : -EINVAL;
    uint64_t size = min_u64(strlen(node->target), (uint32_t)argument[3]);

    return user_write(argument[2], node->target, size) ? -EFAULT : (int64_t)size;
}

int64_t sys_getcwd(const uint64_t *argument)
{
    const struct node *folder = current->process->folder;
    char path[PATH_MAX];

    if (!folder->links || !node_path(folder, path, sizeof(path)))
        return folder->links ? -ENAMETOOLONG : -ENOENT;
    uint64_t size = strlen(path) + 1;

    if (argument[1] < size)
        return -ERANGE;
    return user_write(argument[0], path, size) ? -EFAULT : (int64_t)size;
}

static int64_t change_folder(int descriptor, uint64_t address, unsigned flags)
{
    struct node *node;
    int64_t error = node_at(descriptor, address, flags, &node);

    if (error || node_type(node) != NODE_FOLDER)
        return error ? error : -ENOTDIR;
    if (!node_permits(node, MAY_EXECUTE))
        return -EACCES;
    current->process->folder = node;
    return 0;
}

int64_t sys_chdir(const uint64_t *argument)
{
    return change_folder(AT_FDCWD, argument[0], 0);
}

int64_t sys_fchdir(const uint64_t *argument)
{
    return change_folder((int)argument[0], 0, AT_EMPTY_PATH);
}
