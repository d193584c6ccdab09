/* Descriptors that hold a number: eventfd(2), and timerfd_create(2)'s count of expirations. */
#include <linux/timerfd.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/run/pool.h"
#include "lib/libc.h"

#define EFD_SEMAPHORE 1
#define LARGEST_COUNT (UINT64_MAX - 1)

struct counter {
    uint64_t count;
    bool is_semaphore;
    struct node *node;
    struct timer timer;
    uint32_t clock;
};

static int64_t read_counter(struct open_file *file, void *bytes, uint64_t size)
{
    struct counter *counter = file->state;
    uint64_t taken = counter->is_semaphore ? 1 : counter->count;

    if (size < sizeof(taken) || !counter->count)
        return size < sizeof(taken) ? -EINVAL : -EAGAIN;
    memcpy(bytes, &taken, sizeof(taken));
    counter->count -= taken;
    node_announce(file->node);
    return sizeof(taken);
}

static int64_t write_counter(struct open_file *file, const void *bytes, uint64_t size)
{
    struct counter *counter = file->state;
    uint64_t added = size < sizeof(added) ? UINT64_MAX : load_le(bytes, sizeof(added));

    if (added > LARGEST_COUNT - counter->count)
        return added == UINT64_MAX ? -EINVAL : -EAGAIN;
    counter->count += added;
    node_announce(file->node);
    return sizeof(added);
}

static unsigned poll_counter(const struct open_file *file)
{
    const struct counter *counter = file->state;

    return (counter->count ? POLLIN : 0) |
           (file->type->write && counter->count < LARGEST_COUNT ? POLLOUT : 0);
}

static void close_counter(struct open_file *file)
{
    timer_set(&((struct counter *)file->state)->timer, NEVER);
    pool_give_back(file->state, sizeof(struct counter));
}

static void count_expiration(struct timer *timer)
{
    struct counter *counter = CONTAINER_OF(timer, struct counter, timer);

    counter->count += timer->expirations;
    node_announce(counter->node);
}

static const struct file_type event_type = {
    .read = read_counter, .write = write_counter, .poll = poll_counter, .close = close_counter};
static const struct file_type timer_type = {
    .read = read_counter, .poll = poll_counter, .close = close_counter};

static int64_t create(const struct file_type *type, struct counter initial, unsigned flags)
{
    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    struct open_file *file =
        open_file_create(type, node_create(0600), O_RDWR | (flags & O_NONBLOCK));

    initial.node = file->node;
    initial.timer.expire = count_expiration;
    file->state = memcpy(POOL_NEW(struct counter), &initial, sizeof(initial));
    return file_install(file, flags);
}

int64_t sys_eventfd2(const uint64_t *argument)
{
    struct counter initial = {(uint32_t)argument[0], .is_semaphore = argument[1] & EFD_SEMAPHORE};

    return create(&event_type, initial, argument[1] & ~EFD_SEMAPHORE);
}

int64_t sys_timerfd_create(const uint64_t *argument)
{
    return create(&timer_type, (struct counter){.clock = argument[0]}, argument[1]);
}

int64_t sys_timerfd_settime(const uint64_t *argument)
{
    const struct open_file *file = file_at(argument[0]);

    if (!file || file->type != &timer_type)
        return file ? -EINVAL : -EBADF;
    struct counter *counter = file->state;

    if (argument[2])
        counter->count = 0;
    return timer_exchange(&counter->timer, argument[2], argument[3], 1,
                          argument[1] & TFD_TIMER_ABSTIME, counter->clock);
}
