/* System calls that take a path. There are no folders: a path stands for its base name. */
#include <asm/stat.h>
#include <linux/limits.h>
#include <linux/stat.h>

#include "kernel/request/limits.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/user.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define BLOCK_SIZE 4096
#define W_OK       2

static const struct {
    const char *path;
    struct node node;
} devices[] = {
    {"/dev/null", {.kind = NODE_NULL}},     {"/dev/stdin", {.kind = NODE_NULL}},
    {"/dev/stdout", {.kind = NODE_STDOUT}}, {"/dev/stderr", {.kind = NODE_STDERR}},
    {"/dev/zero", {.kind = NODE_ZERO}},     {"/dev/urandom", {.kind = NODE_RANDOM}},
    {"/dev/random", {.kind = NODE_RANDOM}},
};

/* C libraries look in these for what they can do without. */
static bool is_system_path(const char *path)
{
    static const char *const folders[] = {"/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/"};

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (after_prefix(path, folders[i]))
            return true;
    return false;
}

static int64_t look_up(uint64_t address, struct node *node)
{
    const char *path = (const char *)address;
    int64_t error = user_check_string(address, PATH_MAX);

    if (error)
        return error;
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(path, devices[i].path) == 0) {
            *node = devices[i].node;
            return 0;
        }
    *node = (struct node){NODE_FILE, files_find(path)};
    if (!node->file && !is_system_path(path))
        format(current->missing_file, sizeof(current->missing_file), "%s", path);
    return node->file ? 0 : -ENOENT;
}

int64_t sys_open(const uint64_t *argument)
{
    unsigned flags = argument[1], access = flags & O_ACCMODE;
    struct node node;
    int64_t error = look_up(argument[0], &node);

    if (error == -ENOENT && flags & O_CREAT) {
        current->missing_file[0] = '\0';
        return -EROFS;
    }
    if (error)
        return error;
    if (flags & O_DIRECTORY)
        return -ENOTDIR;
    if (node.kind == NODE_FILE && (access != O_RDONLY || flags & O_TRUNC))
        return -EROFS;
    return descriptor_open(node, access);
}

int64_t sys_openat(const uint64_t *argument)
{
    return sys_open(argument + 1);
}

static int64_t describe(struct node node, uint64_t address)
{
    bool is_pipe = node.kind == NODE_STDOUT || node.kind == NODE_STDERR;
    struct stat status = {
        .st_ino = node.kind,
        .st_nlink = 1,
        .st_mode = (is_pipe ? S_IFIFO : S_IFCHR) | 0666,
        .st_uid = USER_ID,
        .st_gid = USER_ID,
        .st_blksize = BLOCK_SIZE,
    };

    if (node.kind == NODE_FILE) {
        status.st_dev = 1;
        status.st_ino = 1 + (node.file - files_at(0));
        status.st_mode = S_IFREG | 0444;
        status.st_size = node.file->size;
        status.st_blocks = align_up(node.file->size, BLOCK_SIZE) / 512;
    }
    return user_write(address, &status, sizeof(status));
}

int64_t sys_stat(const uint64_t *argument)
{
    struct node node;
    int64_t error = look_up(argument[0], &node);

    return error ? error : describe(node, argument[1]);
}

int64_t sys_fstat(const uint64_t *argument)
{
    const struct open_file *open = descriptor_get(argument[0]);

    return open ? describe(open->node, argument[1]) : -EBADF;
}

int64_t sys_newfstatat(const uint64_t *argument)
{
    bool has_no_path = !argument[1] || user_check_string(argument[1], 1) == 0;

    if (argument[3] & AT_EMPTY_PATH && has_no_path)
        return sys_fstat((const uint64_t[]){argument[0], argument[2]});
    return sys_stat(argument + 1);
}

int64_t sys_access(const uint64_t *argument)
{
    struct node node;
    int64_t error = look_up(argument[0], &node);

    return !error && node.kind == NODE_FILE && argument[1] & W_OK ? -EROFS : error;
}

int64_t sys_faccessat(const uint64_t *argument)
{
    return sys_access(argument + 1);
}

/* The only link is the program's own name. */
int64_t sys_readlink(const uint64_t *argument)
{
    struct node node;
    char target[MAX_FILE_NAME + 2];
    int64_t error = look_up(argument[0], &node);

    if (error != -ENOENT || strcmp((const char *)argument[0], "/proc/self/exe") != 0)
        return error ? error : -EINVAL;
    format(target, sizeof(target), "/%s", current->file->name);

    uint64_t size = min_u64(strlen(target), (uint32_t)argument[2]);

    return user_write(argument[1], target, size) ? -EFAULT : (int64_t)size;
}

int64_t sys_readlinkat(const uint64_t *argument)
{
    return sys_readlink(argument + 1);
}

int64_t sys_getcwd(const uint64_t *argument)
{
    static const char root[] = "/";

    if (argument[1] < sizeof(root))
        return -ERANGE;
    return user_write(argument[0], root, sizeof(root)) ? -EFAULT : (int64_t)sizeof(root);
}
