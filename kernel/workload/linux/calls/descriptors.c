/* System calls that make, change and close descriptors, and that lock files. */
#include <asm/ioctls.h>
#include <linux/close_range.h>
#include <linux/fs.h>
#include <linux/memfd.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/lock.h"
#include "kernel/workload/linux/files/pipe.h"

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_NOATIME | O_DIRECT)

/* The type in the number of every request to a terminal. */
#define TERMINAL_REQUESTS 'T'

static struct descriptors *table(void)
{
    return &current->process->descriptors;
}

struct open_file *file_at(uint32_t descriptor)
{
    return descriptor_at(table(), descriptor) ? table()->table[descriptor].file : NULL;
}

int64_t file_install(struct open_file *file, unsigned flags)
{
    return descriptor_add(table(), file, 0, flags & O_CLOEXEC);
}

int64_t file_install_pair(struct open_file *ends[2], unsigned flags, uint64_t address)
{
    int32_t numbers[2];

    numbers[0] = (int32_t)file_install(ends[0], flags);
    numbers[1] = (int32_t)file_install(ends[1], flags);

    int64_t error = numbers[1] < 0 ? numbers[1] : user_write(address, numbers, sizeof(numbers));

    for (unsigned i = 0; error && i < 2; i++)
        descriptor_close(table(), numbers[i]);
    return error;
}

int64_t sys_pipe2(const uint64_t *argument)
{
    unsigned flags = argument[1];
    struct open_file *ends[2];

    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return lacking(EINVAL, "gave pipe2 the flags %#x", flags);
    pipe_create(ends, flags & O_NONBLOCK);
    return file_install_pair(ends, flags, argument[0]);
}

int64_t sys_memfd_create(const uint64_t *argument)
{
    unsigned flags = argument[1];

    if (flags & MFD_HUGETLB)
        return lacking(EINVAL, "gave memfd_create the flag MFD_HUGETLB");
    return file_install(open_file_create(&regular_type, node_create(NODE_FILE | 0777), O_RDWR),
                        flags & MFD_CLOEXEC ? O_CLOEXEC : 0);
}

int64_t sys_close(const uint64_t *argument)
{
    return descriptor_close(table(), argument[0]);
}

int64_t sys_close_range(const uint64_t *argument)
{
    uint32_t first = argument[0], last = argument[1];

    if (first > last)
        return -EINVAL;
    for (uint64_t number = first; number <= last && number < table()->capacity; number++) {
        if (argument[2] & CLOSE_RANGE_CLOEXEC)
            table()->table[number].closes_on_exec = true;
        else
            descriptor_close(table(), number);
    }
    return 0;
}

static int64_t duplicate(struct open_file *file, uint32_t lowest, bool closes_on_exec)
{
    if (lowest >= table()->limit)
        return -EINVAL;
    file->references++;
    return descriptor_add(table(), file, lowest, closes_on_exec);
}

int64_t sys_dup3(const uint64_t *argument)
{
    struct open_file *file = file_at(argument[0]);
    uint32_t target = argument[1], flags = argument[2];

    if ((uint32_t)argument[0] == target || flags & ~O_CLOEXEC)
        return -EINVAL;
    if (!file || target >= table()->limit)
        return -EBADF;
    descriptor_close(table(), target);
    return duplicate(file, target, flags);
}

int64_t sys_dup2(const uint64_t *argument)
{
    if ((uint32_t)argument[0] == (uint32_t)argument[1])
        return file_at(argument[0]) ? (int64_t)(uint32_t)argument[0] : -EBADF;
    return sys_dup3((const uint64_t[]){argument[0], argument[1], 0});
}

static int64_t take_lock(struct node *node, const struct lock *wanted, bool waits)
{
    if (lock_in_the_way(node, wanted))
        return waits ? task_wait(&node->waiters, NEVER, ERESTARTSYS) : -EAGAIN;
    lock_set(node, wanted);
    return 0;
}

int64_t sys_flock(const uint64_t *argument)
{
    struct open_file *file = file_at(argument[0]);
    uint32_t operation = argument[1] & ~LOCK_NB;
    struct lock wanted = {file, .is_flock = true, F_UNLCK, .end = UINT64_MAX};

    if (!file || (operation != LOCK_SH && operation != LOCK_EX && operation != LOCK_UN))
        return file ? -EINVAL : -EBADF;
    /* A change of type gives the old lock up first. */
    lock_set(file->node, &wanted);
    wanted.type = operation == LOCK_SH ? F_RDLCK : operation == LOCK_EX ? F_WRLCK : F_UNLCK;
    return take_lock(file->node, &wanted, !(argument[1] & LOCK_NB));
}

static bool read_range(const struct open_file *file, const struct flock *asked, struct lock *lock)
{
    const uint64_t origins[] = {
        [SEEK_SET] = 0, [SEEK_CUR] = file->position, [SEEK_END] = file->node->size};

    if ((uint16_t)asked->l_whence > SEEK_END || (uint16_t)asked->l_type > F_UNLCK)
        return false;
    uint64_t at = origins[asked->l_whence] + asked->l_start;

    lock->type = asked->l_type;
    lock->start = asked->l_len < 0 ? at + asked->l_len : at;
    lock->end = asked->l_len < 0 ? at : asked->l_len ? at + asked->l_len : UINT64_MAX;
    return (int64_t)lock->start >= 0;
}

static int64_t control_lock(struct open_file *file, uint32_t command, uint64_t address)
{
    bool is_the_files = command >= F_OFD_GETLK;
    struct lock wanted = {is_the_files ? (const void *)file : table(),
                          .process_id = is_the_files ? -1 : current->process->id};
    struct flock asked;

    if (user_read(&asked, address, sizeof(asked)))
        return -EFAULT;
    if (!read_range(file, &asked, &wanted))
        return -EINVAL;
    if (command != F_GETLK && command != F_OFD_GETLK) {
        if (wanted.type == F_RDLCK ? !open_file_reads(file)
                                   : wanted.type == F_WRLCK && !open_file_writes(file))
            return -EBADF;
        return take_lock(file->node, &wanted, command == F_SETLKW || command == F_OFD_SETLKW);
    }
    const struct lock *held = lock_in_the_way(file->node, &wanted);

    asked.l_type = F_UNLCK;
    if (held)
        asked =
            (struct flock){(short)held->type, SEEK_SET, held->start,
                           held->end == UINT64_MAX ? 0 : held->end - held->start, held->process_id};
    return user_write(address, &asked, sizeof(asked));
}

int64_t sys_fcntl(const uint64_t *argument)
{
    struct descriptor *descriptor = descriptor_at(table(), argument[0]);
    uint32_t command = argument[1];

    if (!descriptor)
        return -EBADF;
    struct open_file *file = descriptor->file;

    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return duplicate(file, argument[2], command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptor->closes_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        descriptor->closes_on_exec = argument[2] & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return file->flags;
    case F_SETFL:
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | (argument[2] & CHANGEABLE_FLAGS);
        return argument[2] & FASYNC ? lacking(0, "set O_ASYNC") : 0;
    case F_GETLK ... F_SETLKW:
    case F_OFD_GETLK ... F_OFD_SETLKW:
        return control_lock(file, command, argument[2]);
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        if (command == F_SETPIPE_SZ && (uint32_t)argument[2] > PIPE_CAPACITY)
            lacking(0, "asked for a pipe of more than 64 KiB");
        return node_type(file->node) == NODE_FIFO ? (int64_t)PIPE_CAPACITY : -EBADF;
    default:
        return lacking(EINVAL, "gave fcntl the command %u", command);
    }
}

static int bytes_to_read(const struct open_file *file)
{
    if (file->type == &pipe_type)
        return (int)pipe_waiting(file);
    return (int)(file->node->size - min_u64(file->position, file->node->size));
}

/* Nothing is a terminal, so output is buffered as it would be for a pipe. */
int64_t sys_ioctl(const uint64_t *argument)
{
    struct descriptor *descriptor = descriptor_at(table(), argument[0]);
    uint32_t request = argument[1], value;

    if (!descriptor)
        return -EBADF;
    struct open_file *file = descriptor->file;

    switch (request) {
    case FIOCLEX:
    case FIONCLEX:
        descriptor->closes_on_exec = request == FIOCLEX;
        return 0;
    case FIONBIO:
        if (user_read(&value, argument[2], sizeof(value)))
            return -EFAULT;
        file->flags = value ? file->flags | O_NONBLOCK : file->flags & ~O_NONBLOCK;
        return 0;
    case FIONREAD:
        return user_write(argument[2], &(int){bytes_to_read(file)}, sizeof(int));
    case FICLONE:
        return -EOPNOTSUPP; /* as on most of Linux's file systems */
    default:
        return _IOC_TYPE(request) == TERMINAL_REQUESTS
                   ? -ENOTTY
                   : lacking(ENOTTY, "gave ioctl the request %#x", request);
    }
}
