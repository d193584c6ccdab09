/* System calls that move bytes through descriptors. */
#include <linux/fs.h>
#include <linux/signal.h>
#include <linux/uio.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/folder.h"
#include "kernel/workload/linux/files/pipe.h"
#include "lib/libc.h"

/* So much of a buffer is made ready at a time. */
#define PIECE_SIZE (64 * KIB)

struct span {
    uint64_t base, size;
};

static int64_t move_piece(struct open_file *file, bool writes, uint64_t buffer, uint64_t size)
{
    uint64_t usable = user_usable_size(buffer, size, writes ? PROT_READ : PROT_WRITE);

    if (!usable)
        return -EFAULT;
    return writes ? file->type->write(file, (const void *)buffer, usable)
                  : file->type->read(file, (void *)buffer, usable);
}

/* Goes on from `*done` bytes into the spans, and returns the error that stopped it or 0. A read of
 * a stream takes what is there. */
static int64_t move_spans(struct open_file *file, bool writes, const struct span *spans,
                          uint64_t count, uint64_t *done)
{
    uint64_t before = 0;

    for (const struct span *span = spans; span < spans + count; before += span++->size) {
        while (*done < before + span->size) {
            uint64_t offset = *done - before, size = min_u64(span->size - offset, PIECE_SIZE);
            int64_t moved = move_piece(file, writes, span->base + offset, size);

            if (moved <= 0)
                return moved;
            *done += moved;
            if (!writes && ((uint64_t)moved < size || !file->type->is_seekable))
                return 0;
        }
    }
    return 0;
}

/* A pipe takes or gives several spans in one step, which also keeps a message whole. */
static int64_t move_gathered(struct open_file *file, bool writes, const struct span *spans,
                             uint64_t count, uint64_t *done)
{
    static uint8_t buffer[PIPE_CAPACITY];
    uint64_t size = 0;

    for (const struct span *span = spans; span < spans + count; span++) {
        uint64_t part = min_u64(span->size, sizeof(buffer) - size);

        if (writes && user_read(buffer + size, span->base, part))
            return -EFAULT;
        size += part;
    }
    int64_t moved = !size    ? 0
                    : writes ? file->type->write(file, buffer, size)
                             : file->type->read(file, buffer, size);

    for (const struct span *span = spans; moved > (int64_t)*done; span++) {
        uint64_t part = min_u64(span->size, moved - *done);

        if (!writes && user_write(span->base, buffer + *done, part))
            return -EFAULT;
        *done += part;
    }
    return moved < 0 ? moved : writes ? move_spans(file, writes, spans, count, done) : 0;
}

static int64_t transfer(struct open_file *file, bool writes, const struct span *spans,
                        uint64_t count, unsigned flags)
{
    uint64_t *done = &current->call.done;

    if (writes ? !open_file_writes(file) : !open_file_reads(file))
        return -EBADF;
    if (writes ? !file->type->write : !file->type->read)
        return -EINVAL;
    bool gathers = count > 1 && file->type == &pipe_type && !*done;
    int64_t error = (gathers ? move_gathered : move_spans)(file, writes, spans, count, done);

    if (error == -EPIPE && !(flags & TRANSFER_NO_SIGNAL))
        signal_send(current->process, current, SIGPIPE, (struct signal_cause){0});
    if (error == -EAGAIN && !((file->flags | flags) & O_NONBLOCK))
        error = task_wait(&file->node->waiters, NEVER, ERESTARTSYS);
    return error == -EWAITING || !*done ? error : (int64_t)*done;
}

int64_t file_transfer(struct open_file *file, bool writes, uint64_t buffer, uint64_t size,
                      unsigned flags)
{
    return transfer(file, writes, &(struct span){buffer, size}, 1, flags);
}

int64_t file_transfer_vector(struct open_file *file, bool writes, uint64_t vector, uint64_t count,
                             unsigned flags)
{
    struct span spans[UIO_MAXIOV];

    if (count > UIO_MAXIOV)
        return -EINVAL;
    if (user_read(spans, vector, count * sizeof(*spans)))
        return -EFAULT;
    return transfer(file, writes, spans, count, flags);
}

int64_t sys_read(const uint64_t *argument)
{
    return file_transfer(file_at(argument[0]), false, argument[1], argument[2], 0);
}

int64_t sys_write(const uint64_t *argument)
{
    return file_transfer(file_at(argument[0]), true, argument[1], argument[2], 0);
}

int64_t sys_readv(const uint64_t *argument)
{
    return file_transfer_vector(file_at(argument[0]), false, argument[1], argument[2], 0);
}

int64_t sys_writev(const uint64_t *argument)
{
    return file_transfer_vector(file_at(argument[0]), true, argument[1], argument[2], 0);
}

static int64_t transfer_at(const uint64_t *argument, bool writes, bool is_vector)
{
    const struct open_file *file = file_at(argument[0]);

    if (!file || !file->type->is_seekable)
        return file ? -ESPIPE : -EBADF;
    if ((int64_t)argument[3] < 0)
        return -EINVAL;
    struct open_file moved = *file;

    moved.position = argument[3];
    return (is_vector ? file_transfer_vector : file_transfer)(&moved, writes, argument[1],
                                                              argument[2], 0);
}

int64_t sys_pread64(const uint64_t *argument)
{
    return transfer_at(argument, false, false);
}

int64_t sys_pwrite64(const uint64_t *argument)
{
    return transfer_at(argument, true, false);
}

int64_t sys_preadv(const uint64_t *argument)
{
    return transfer_at(argument, false, true);
}

int64_t sys_pwritev(const uint64_t *argument)
{
    return transfer_at(argument, true, true);
}

/* An offset of -1 means the file's own. */
static int64_t transfer_with_flags(const uint64_t *argument, bool writes)
{
    if ((uint32_t)argument[5])
        return lacking(EOPNOTSUPP, "gave preadv2 or pwritev2 the flags %#x", (uint32_t)argument[5]);
    return argument[3] == UINT64_MAX
               ? file_transfer_vector(file_at(argument[0]), writes, argument[1], argument[2], 0)
               : transfer_at(argument, writes, true);
}

int64_t sys_preadv2(const uint64_t *argument)
{
    return transfer_with_flags(argument, false);
}

int64_t sys_pwritev2(const uint64_t *argument)
{
    return transfer_with_flags(argument, true);
}

/* No file has holes. */
int64_t sys_lseek(const uint64_t *argument)
{
    struct open_file *file = file_at(argument[0]);
    uint64_t offset = argument[1];
    uint32_t whence = argument[2];

    if (!file || !file->type->is_seekable)
        return file ? -ESPIPE : -EBADF;
    if (node_type(file->node) == NODE_DEVICE)
        return 0;
    uint64_t size = file->node->size;
    const uint64_t targets[] = {[SEEK_SET] = offset,
                                [SEEK_CUR] = file->position + offset,
                                [SEEK_END] = size + offset,
                                [SEEK_DATA] = offset,
                                [SEEK_HOLE] = size};

    if (whence > SEEK_HOLE || (int64_t)targets[whence] < 0)
        return -EINVAL;
    if (whence >= SEEK_DATA && offset >= size)
        return -ENXIO;
    if (file->type == &folder_type && targets[whence] != file->position)
        file->state = NULL;
    return file->position = targets[whence];
}

/* From a regular file, at the offsets that the two addresses hold unless they are 0. */
static int64_t copy(struct open_file *from, uint64_t from_at, struct open_file *to, uint64_t to_at,
                    uint64_t size)
{
    if (!open_file_reads(from) || !open_file_writes(to))
        return -EBADF;
    if (from->type != &regular_type || !to->type->write)
        return -EINVAL;
    struct open_file source = *from, target = *to;
    uint8_t buffer[4 * PAGE_SIZE];
    uint64_t done = 0;
    int64_t moved = 1;

    if ((from_at && user_read(&source.position, from_at, sizeof(uint64_t))) ||
        (to_at && user_read(&target.position, to_at, sizeof(uint64_t))))
        return -EFAULT;
    for (uint64_t start = source.position; done < size && moved > 0;
         source.position = start + done) {
        moved = source.type->read(&source, buffer, min_u64(size - done, sizeof(buffer)));
        if (moved > 0 && (moved = target.type->write(&target, buffer, moved)) > 0)
            done += moved;
    }
    if (moved == -EPIPE)
        signal_send(current->process, current, SIGPIPE, (struct signal_cause){0});
    if (!done && moved == -EAGAIN && !(to->flags & O_NONBLOCK))
        return task_wait(&to->node->waiters, NEVER, ERESTARTSYS);
    from->position = from_at ? from->position : source.position;
    to->position = to_at ? to->position : target.position;
    if (user_write_if_asked(from_at, &source.position, sizeof(uint64_t)) ||
        user_write_if_asked(to_at, &target.position, sizeof(uint64_t)))
        return -EFAULT;
    return done || moved > 0 ? (int64_t)done : moved;
}

int64_t sys_sendfile(const uint64_t *argument)
{
    return copy(file_at(argument[1]), argument[2], file_at(argument[0]), 0, argument[3]);
}

int64_t sys_copy_file_range(const uint64_t *argument)
{
    struct open_file *to = file_at(argument[2]);

    if ((uint32_t)argument[5] || (to && to->type != &regular_type))
        return -EINVAL;
    return copy(file_at(argument[0]), argument[1], to, argument[3], argument[4]);
}
