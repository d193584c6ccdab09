/* System calls that read and change a file's mode, owner, date and size. It has only the one date.
 */
#include <asm/stat.h>
#include <asm/statfs.h>
#include <linux/falloc.h>
#include <linux/magic.h>
#include <linux/stat.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/devices.h"
#include "kernel/workload/linux/files/view.h"
#include "lib/libc.h"

#define BLOCK_SIZE  4096
#define SECTOR_SIZE 512
#define FILE_SYSTEM 1

/* In a tv_nsec: utimensat(2). */
#define UTIME_NOW  (BIT(30) - 1)
#define UTIME_OMIT (BIT(30) - 2)

/* make and its like compare the dates of the user's files with the clock. */
static int64_t find_for_status(const uint64_t *argument, unsigned flags, struct node **node)
{
    int64_t error = node_at((int)argument[0], argument[1], flags, node);

    if (!error && !(flags & AT_EMPTY_PATH) && node_type(*node) == NODE_FILE && (*node)->host_path &&
        !path_is_the_systems((*node)->host_path))
        clock_start_after((*node)->modified);
    return error;
}

static struct stat status_of(const struct node *node)
{
    struct moment date = moment_of(node->modified, 1);
    uint64_t size = node_type(node) == NODE_LINK ? strlen(node->target) : node->size;

    return (struct stat){
        .st_dev = FILE_SYSTEM,
        .st_ino = node->inode,
        .st_nlink = node->entry || node_type(node) == NODE_FILE ? node->links : 1,
        .st_mode = node->mode,
        .st_uid = node->user,
        .st_gid = node->group,
        .st_rdev = device_number(node),
        .st_size = (int64_t)size,
        .st_blksize = BLOCK_SIZE,
        .st_blocks =
            node_type(node) == NODE_LINK ? 0 : (int64_t)align_up(size, BLOCK_SIZE) / SECTOR_SIZE,
        .st_atime = date.seconds,
        .st_atime_nsec = date.fraction,
        .st_mtime = date.seconds,
        .st_mtime_nsec = date.fraction,
        .st_ctime = date.seconds,
        .st_ctime_nsec = date.fraction,
    };
}

int64_t sys_newfstatat(const uint64_t *argument)
{
    struct node *node;
    int64_t error = find_for_status(argument, argument[3], &node);

    if (error)
        return error;
    struct stat status = status_of(node);

    return user_write(argument[2], &status, sizeof(status));
}

int64_t sys_statx(const uint64_t *argument)
{
    struct node *node;
    int64_t error = find_for_status(argument, argument[2], &node);

    if (error)
        return error;
    struct stat old = status_of(node);
    struct statx_timestamp date = {.tv_sec = (int64_t)old.st_mtime, .tv_nsec = old.st_mtime_nsec};
    struct statx status = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = BLOCK_SIZE,
        .stx_nlink = old.st_nlink,
        .stx_uid = old.st_uid,
        .stx_gid = old.st_gid,
        .stx_mode = old.st_mode,
        .stx_ino = old.st_ino,
        .stx_size = old.st_size,
        .stx_blocks = old.st_blocks,
        .stx_atime = date,
        .stx_ctime = date,
        .stx_mtime = date,
        .stx_rdev_major = old.st_rdev >> 8,
        .stx_rdev_minor = old.st_rdev & 0xff,
        .stx_dev_minor = FILE_SYSTEM,
    };

    return user_write(argument[4], &status, sizeof(status));
}

static int64_t describe_file_system(uint64_t address)
{
    static const struct statfs description = {
        .f_type = TMPFS_MAGIC,
        .f_bsize = BLOCK_SIZE,
        .f_frsize = BLOCK_SIZE,
        .f_blocks = MAX_BYTES_WRITTEN / BLOCK_SIZE,
        .f_bfree = MAX_BYTES_WRITTEN / BLOCK_SIZE,
        .f_bavail = MAX_BYTES_WRITTEN / BLOCK_SIZE,
        .f_namelen = NAME_MAX,
    };

    return user_write(address, &description, sizeof(description));
}

int64_t sys_statfs(const uint64_t *argument)
{
    struct node *node;
    int64_t error = node_at(AT_FDCWD, argument[0], 0, &node);

    return error ? error : describe_file_system(argument[1]);
}

int64_t sys_fstatfs(const uint64_t *argument)
{
    return file_at(argument[0]) ? describe_file_system(argument[1]) : -EBADF;
}

/* Only its owner may change a file's attributes. */
static int64_t find_own(int descriptor, uint64_t address, unsigned flags, struct node **node)
{
    int64_t error = node_at(descriptor, address, flags, node);
    uint32_t user = view_caller()->user;

    if (error || view_is_sealed())
        return error ? error : -EROFS;
    return user == 0 || user == (*node)->user ? 0 : -EPERM;
}

static int64_t change_mode(int descriptor, uint64_t address, unsigned flags, uint32_t mode)
{
    struct node *node;
    int64_t error = find_own(descriptor, address, flags, &node);

    if (!error)
        node->mode = node_type(node) | (mode & MODE_BITS);
    return error;
}

int64_t sys_fchmodat(const uint64_t *argument)
{
    return change_mode((int)argument[0], argument[1], 0, argument[2]);
}

int64_t sys_fchmod(const uint64_t *argument)
{
    return change_mode((int)argument[0], 0, AT_EMPTY_PATH, argument[1]);
}

int64_t sys_fchownat(const uint64_t *argument)
{
    uint32_t user = argument[2], group = argument[3];
    struct node *node;
    int64_t error = find_own((int)argument[0], argument[1], argument[4], &node);

    if (error || (view_caller()->user && user != UINT32_MAX && user != node->user))
        return error ? error : -EPERM;
    node->user = user == UINT32_MAX ? node->user : user;
    node->group = group == UINT32_MAX ? node->group : group;
    return 0;
}

/* `times` holds the date of access and then that of change, or is 0 for now. */
static int64_t change_date(int descriptor, uint64_t address, unsigned flags, uint64_t times,
                           uint64_t ns_per_fraction)
{
    struct moment dates[2] = {{0}, {.fraction = UTIME_NOW}};
    struct node *node;
    int64_t error = find_own(descriptor, address, flags, &node);

    if (error == -EPERM && !times && node_permits(node, MAY_WRITE))
        error = 0;
    if (error || (times && user_read(dates, times, sizeof(dates))))
        return error ? error : -EFAULT;
    if (dates[1].fraction == UTIME_NOW)
        node->modified = clock_date_of_change();
    else if (dates[1].fraction != UTIME_OMIT)
        node->modified = dates[1].seconds * NS_PER_SECOND + dates[1].fraction * ns_per_fraction;
    return 0;
}

int64_t sys_utimensat(const uint64_t *argument)
{
    return change_date((int)argument[0], argument[1], argument[1] ? argument[3] : AT_EMPTY_PATH,
                       argument[2], 1);
}

int64_t sys_utimes(const uint64_t *argument)
{
    return change_date(AT_FDCWD, argument[0], 0, argument[1], NS_PER_US);
}

static int64_t resize(struct node *node, uint64_t size)
{
    if (node_type(node) != NODE_FILE || (int64_t)size < 0)
        return node_type(node) == NODE_FOLDER ? -EISDIR : -EINVAL;
    int64_t error = size > MAX_FILE_SIZE ? -EFBIG : size ? content_load(node) : 0;

    if (!error)
        content_resize(node, size);
    return error;
}

int64_t sys_truncate(const uint64_t *argument)
{
    struct node *node;
    int64_t error = node_at(AT_FDCWD, argument[0], 0, &node);

    if (error || view_is_sealed())
        return error ? error : -EROFS;
    return node_permits(node, MAY_WRITE) ? resize(node, argument[1]) : -EACCES;
}

int64_t sys_ftruncate(const uint64_t *argument)
{
    const struct open_file *file = file_at(argument[0]);

    return open_file_writes(file) ? resize(file->node, argument[1]) : file ? -EINVAL : -EBADF;
}

int64_t sys_fallocate(const uint64_t *argument)
{
    const struct open_file *file = file_at(argument[0]);
    uint32_t mode = argument[1];
    uint64_t end = argument[2] + argument[3];

    if (!open_file_writes(file))
        return -EBADF;
    if (mode & ~FALLOC_FL_KEEP_SIZE)
        return lacking(EOPNOTSUPP, "gave fallocate the mode %#x", mode);
    return mode || end <= file->node->size ? 0 : resize(file->node, end);
}

int64_t sys_umask(const uint64_t *argument)
{
    uint32_t old = current->process->umask;

    current->process->umask = argument[0] & 0777;
    return old;
}
