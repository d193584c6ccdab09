/* System calls on open descriptors. */
#include <linux/fs.h>
#include <linux/poll.h>
#include <linux/uio.h>

#include "kernel/workload/capture.h"
#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/descriptors.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/user.h"
#include "lib/libc.h"

typedef int64_t transfer(struct open_file *open, uint64_t buffer, uint64_t size);

static struct open_file *readable(uint32_t descriptor)
{
    struct open_file *open = descriptor_get(descriptor);

    return open && open->access != O_WRONLY ? open : NULL;
}

static struct open_file *writable(uint32_t descriptor)
{
    struct open_file *open = descriptor_get(descriptor);

    return open && open->access != O_RDONLY ? open : NULL;
}

/* How many of `size` bytes there are to read. */
static uint64_t available(const struct open_file *open, uint64_t size)
{
    if (open->node.kind != NODE_FILE)
        return open->node.kind == NODE_ZERO || open->node.kind == NODE_RANDOM ? size : 0;
    return min_u64(size, open->node.file->size - min_u64(open->position, open->node.file->size));
}

static int64_t read_from(struct open_file *open, uint64_t buffer, uint64_t size)
{
    if (!open)
        return -EBADF;
    size = available(open, size);
    if (!user_can_write(buffer, size))
        return -EFAULT;
    if (open->node.kind == NODE_FILE)
        memcpy((void *)buffer, open->node.file->data + open->position, size);
    else if (open->node.kind == NODE_RANDOM)
        process_random((void *)buffer, size);
    else
        memset((void *)buffer, 0, size);
    open->position += size;
    return size;
}

static void put(const struct open_file *open, const void *bytes, uint64_t size)
{
    if (open->node.kind == NODE_STDOUT || open->node.kind == NODE_STDERR)
        capture_write(open->node.kind == NODE_STDOUT ? STREAM_OUTPUT : STREAM_ERROR, bytes, size);
}

static int64_t write_to(struct open_file *open, uint64_t buffer, uint64_t size)
{
    if (!open)
        return -EBADF;
    if (!user_can_read(buffer, size))
        return -EFAULT;
    put(open, (const void *)buffer, size);
    return size;
}

static int64_t transfer_vector(transfer *move, struct open_file *open, uint64_t vector,
                               uint64_t count)
{
    int64_t total = 0;

    if (!open || count > UIO_MAXIOV)
        return open ? -EINVAL : -EBADF;
    for (uint64_t i = 0; i < count; i++) {
        struct {
            uint64_t base, size;
        } piece;
        int64_t moved = user_read(&piece, vector + i * sizeof(piece), sizeof(piece));

        if (moved < 0 || (moved = move(open, piece.base, piece.size)) < 0)
            return total ? total : moved;
        total += moved;
    }
    return total;
}

int64_t sys_read(const uint64_t *argument)
{
    return read_from(readable(argument[0]), argument[1], argument[2]);
}

int64_t sys_pread64(const uint64_t *argument)
{
    const struct open_file *open = readable(argument[0]);

    if (!open || (int64_t)argument[3] < 0)
        return open ? -EINVAL : -EBADF;
    struct open_file moved = {.node = open->node, .position = argument[3]};

    return read_from(&moved, argument[1], argument[2]);
}

int64_t sys_readv(const uint64_t *argument)
{
    return transfer_vector(read_from, readable(argument[0]), argument[1], argument[2]);
}

int64_t sys_write(const uint64_t *argument)
{
    return write_to(writable(argument[0]), argument[1], argument[2]);
}

int64_t sys_writev(const uint64_t *argument)
{
    return transfer_vector(write_to, writable(argument[0]), argument[1], argument[2]);
}

int64_t sys_sendfile(const uint64_t *argument)
{
    struct open_file *to = writable(argument[0]), *from = readable(argument[1]), moved;
    uint64_t offset_at = argument[2];

    if (!to || !from)
        return -EBADF;
    if (from->node.kind != NODE_FILE)
        return -EINVAL;
    if (offset_at) {
        moved = *from;
        from = &moved;
        if (user_read(&moved.position, offset_at, sizeof(moved.position)))
            return -EFAULT;
    }
    uint64_t size = available(from, argument[3]);

    put(to, from->node.file->data + from->position, size);
    from->position += size;
    if (offset_at && user_write(offset_at, &from->position, sizeof(from->position)))
        return -EFAULT;
    return size;
}

int64_t sys_lseek(const uint64_t *argument)
{
    struct open_file *open = descriptor_get(argument[0]);
    uint32_t whence = argument[2];

    if (!open)
        return -EBADF;
    if (open->node.kind != NODE_FILE)
        return open->node.kind == NODE_STDOUT || open->node.kind == NODE_STDERR ? -ESPIPE : 0;
    const uint64_t origins[] = {
        [SEEK_SET] = 0, [SEEK_CUR] = open->position, [SEEK_END] = open->node.file->size};

    if (whence > SEEK_END || (int64_t)(origins[whence] + argument[1]) < 0)
        return -EINVAL;
    open->position = origins[whence] + argument[1];
    return open->position;
}

int64_t sys_close(const uint64_t *argument)
{
    return descriptor_close(argument[0]);
}

int64_t sys_dup(const uint64_t *argument)
{
    return descriptor_duplicate(descriptor_get(argument[0]), 0);
}

int64_t sys_dup2(const uint64_t *argument)
{
    struct open_file *open = descriptor_get(argument[0]);
    uint32_t target = argument[1];

    if (!open || target >= MAX_DESCRIPTORS)
        return -EBADF;
    descriptor_close(target);
    return descriptor_duplicate(open, target);
}

int64_t sys_fcntl(const uint64_t *argument)
{
    struct open_file *open = descriptor_get(argument[0]);

    if (!open)
        return -EBADF;
    switch ((uint32_t)argument[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return descriptor_duplicate(open, argument[2]);
    case F_GETFL:
        return open->access;
    case F_GETFD:
    case F_SETFD:
    case F_SETFL:
        return 0;
    default:
        return -EINVAL;
    }
}

/* Nothing is a terminal, so output is buffered as it would be for a pipe. */
int64_t sys_ioctl(const uint64_t *argument)
{
    return descriptor_get(argument[0]) ? -ENOTTY : -EBADF;
}

/* Everything is ready at once. */
int64_t sys_poll(const uint64_t *argument)
{
    struct PACKED {
        int32_t descriptor;
        uint16_t wanted, found;
    } *entries = (void *)argument[0];
    uint32_t count = argument[1];
    int64_t ready = 0;

    if (count > MAX_DESCRIPTORS)
        return -EINVAL;
    if (!user_can_write(argument[0], count * sizeof(*entries)))
        return -EFAULT;
    for (uint32_t i = 0; i < count; i++) {
        int32_t descriptor = entries[i].descriptor;
        unsigned possible =
            (readable(descriptor) ? POLLIN : 0) | (writable(descriptor) ? POLLOUT : 0);

        entries[i].found = possible || descriptor < 0 ? entries[i].wanted & possible : POLLNVAL;
        ready += entries[i].found != 0;
    }
    return ready;
}
