/* epoll(7). A descriptor leaves the list when it is closed, even if it has duplicates. */
#include <linux/eventpoll.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/run/pool.h"

#define NOT_YET_REPORTED UINT64_MAX

struct interest {
    uint32_t descriptor, events;
    uint64_t serial; /* of its open file */
    uint64_t data;
    uint64_t reported_change; /* the node's `changes` at the last report */
    struct interest *next;
};

/* NULL once it is closed. */
static const struct open_file *file_of(const struct interest *interest)
{
    const struct open_file *file = file_at(interest->descriptor);

    return file && file->serial == interest->serial ? file : NULL;
}

static const struct file_type epoll_type;

/* A list in a list changes when one of its files does. */
static uint64_t changes_of(const struct open_file *file)
{
    uint64_t changes = file->node->changes;

    for (const struct interest *each = file->type == &epoll_type ? file->state : NULL; each;
         each = each->next)
        changes += file_of(each) ? file_of(each)->node->changes : 0;
    return changes;
}

/* EPOLLIN and the like have the values of POLLIN and the like. */
static uint32_t events_of(const struct interest *interest)
{
    const struct open_file *file = file_of(interest);

    if (!file || !interest->events ||
        (interest->events & EPOLLET && interest->reported_change == changes_of(file)))
        return 0;
    return open_file_poll(file, interest->events) & interest->events;
}

static unsigned poll_epoll(const struct open_file *epoll)
{
    static bool is_polling; /* one list may be in another, but not in itself */
    bool is_ready = false;

    if (is_polling)
        return 0;
    is_polling = true;
    for (const struct interest *each = epoll->state; each && !is_ready; each = each->next)
        is_ready = events_of(each);
    is_polling = false;
    return is_ready ? POLLIN : 0;
}

static const struct file_type epoll_type = {.poll = poll_epoll};

int64_t sys_epoll_create1(const uint64_t *argument)
{
    if ((uint32_t)argument[0] & ~EPOLL_CLOEXEC)
        return -EINVAL;
    return file_install(open_file_create(&epoll_type, node_create(0600), O_RDWR), argument[0]);
}

static void drop(struct interest **link)
{
    struct interest *interest = *link;

    *link = interest->next;
    pool_give_back(interest, sizeof(*interest));
}

/* The link to a descriptor's interest, or that at the list's end. */
static struct interest **find(struct open_file *epoll, uint32_t descriptor)
{
    struct interest **link = (struct interest **)&epoll->state;

    while (*link && ((*link)->descriptor != descriptor || !file_of(*link))) {
        if ((*link)->descriptor == descriptor)
            drop(link);
        else
            link = &(*link)->next;
    }
    return link;
}

int64_t sys_epoll_ctl(const uint64_t *argument)
{
    struct open_file *epoll = file_at(argument[0]), *file = file_at(argument[2]);
    uint32_t operation = argument[1];
    struct epoll_event event;

    if (!epoll || !file)
        return -EBADF;
    if (file->type->is_seekable)
        return -EPERM;
    if (epoll->type != &epoll_type || epoll == file || !operation || operation > EPOLL_CTL_MOD)
        return -EINVAL;
    if (operation != EPOLL_CTL_DEL && user_read(&event, argument[3], sizeof(event)))
        return -EFAULT;
    struct interest **link = find(epoll, argument[2]);

    if ((operation == EPOLL_CTL_ADD) == (*link != NULL))
        return *link ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) {
        drop(link);
        return 0;
    }
    if (!*link)
        *link = POOL_NEW(struct interest);
    **link = (struct interest){argument[2],      event.events | EPOLLERR | EPOLLHUP,
                               file->serial,     event.data,
                               NOT_YET_REPORTED, (*link)->next};
    node_announce(epoll->node);
    return 0;
}

/* Makes the one after `last` the first, so that none starves when there is room for only a few. */
static void rotate(struct open_file *epoll, struct interest *last)
{
    struct interest *end = last, *first = epoll->state;

    if (!last->next)
        return;
    while (end->next)
        end = end->next;
    epoll->state = last->next;
    last->next = NULL;
    end->next = first;
}

static int64_t report(struct open_file *epoll, uint64_t address, int room)
{
    int64_t count = 0;

    for (struct interest *each = epoll->state; each; each = each->next) {
        struct epoll_event event = {events_of(each), each->data};

        if (!event.events)
            continue;
        if (user_write(address + count * sizeof(event), &event, sizeof(event)))
            return -EFAULT;
        each->reported_change = changes_of(file_of(each));
        each->events = each->events & EPOLLONESHOT ? 0 : each->events;
        if (++count == room) {
            rotate(epoll, each);
            break;
        }
    }
    return count;
}

int64_t sys_epoll_pwait(const uint64_t *argument)
{
    struct open_file *epoll = file_at(argument[0]);
    int64_t milliseconds = (int)argument[3];

    if (!epoll || epoll->type != &epoll_type || (int)argument[2] <= 0)
        return epoll ? -EINVAL : -EBADF;
    int64_t result = mask_borrow(argument[4], argument[5]);

    if (result || (result = report(epoll, argument[1], (int)argument[2])))
        return result;
    result = task_wait(&polling_queue,
                       milliseconds < 0 ? NEVER : clock_now() + milliseconds * NS_PER_MS, EINTR);
    return result == -ETIMEDOUT ? 0 : result;
}
