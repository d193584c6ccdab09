#include "kernel/workload/linux/files/open_file.h"

#include "kernel/workload/linux/files/content.h"
#include "kernel/workload/linux/files/lock.h"
#include "kernel/workload/linux/run/pool.h"

static uint64_t last_serial;

void open_files_reset(void)
{
    last_serial = 0;
}

struct open_file *open_file_create(const struct file_type *type, struct node *node, unsigned flags)
{
    struct open_file *file = POOL_NEW(struct open_file);

    *file = (struct open_file){type, node, flags, .references = 1, .serial = ++last_serial};
    node_hold(node);
    return file;
}

void open_file_release(struct open_file *file)
{
    if (--file->references)
        return;
    if (file->type->close)
        file->type->close(file);
    locks_release(file->node, file);
    node_drop(file->node);
    pool_give_back(file, sizeof(*file));
}

unsigned open_file_poll(const struct open_file *file, unsigned wanted)
{
    if (file->type->poll_takes_input && !(wanted & (POLLIN | POLLRDNORM)))
        return 0;
    unsigned events = file->type->poll ? file->type->poll(file)
                                       : (open_file_reads(file) ? POLLIN : 0) |
                                             (open_file_writes(file) ? POLLOUT : 0);

    return events | (events & POLLIN ? POLLRDNORM : 0) | (events & POLLOUT ? POLLWRNORM : 0);
}

static int64_t read_regular(struct open_file *file, void *bytes, uint64_t size)
{
    int64_t error = content_load(file->node);

    if (error)
        return error;
    size = content_read(file->node, file->position, bytes, size);
    file->position += size;
    return size;
}

static int64_t write_regular(struct open_file *file, const void *bytes, uint64_t size)
{
    int64_t error = content_load(file->node);

    if (file->flags & O_APPEND)
        file->position = file->node->size;
    if (error || file->position > MAX_FILE_SIZE - size)
        return error ? error : -EFBIG;
    content_write(file->node, file->position, bytes, size);
    file->position += size;
    return size;
}

static int64_t read_folder(struct open_file *file, void *bytes, uint64_t size)
{
    (void)file;
    (void)bytes;
    (void)size;
    return -EISDIR;
}

const struct file_type regular_type = {true, .read = read_regular, .write = write_regular};
const struct file_type folder_type = {true, .read = read_folder};
