/* poll() and select(), with their variants. */
#include "kernel/workload/linux/calls/calls.h"
#include "lib/libc.h"

#define ALWAYS_REPORTED (POLLERR | POLLHUP)
#define SELECT_SETS     3

int64_t mask_borrow(uint64_t address, uint64_t size)
{
    uint64_t mask;

    if (!address)
        return 0;
    if (size != sizeof(mask))
        return -EINVAL;
    if (user_read(&mask, address, sizeof(mask)))
        return -EFAULT;
    signal_borrow_mask(mask);
    return 0;
}

/* 0 once the time is up. */
static int64_t wait_for_change(uint64_t deadline)
{
    int64_t error = task_wait(&polling_queue, deadline, EINTR);

    return error == -ETIMEDOUT ? 0 : error;
}

static int64_t poll(uint64_t address, uint32_t count, uint64_t deadline)
{
    struct PACKED {
        int32_t descriptor;
        uint16_t wanted, found;
    } *entries = (void *)address;
    int64_t ready = 0;

    if (count > current->process->descriptors.limit)
        return -EINVAL;
    if (user_usable_size(address, count * sizeof(*entries), PROT_WRITE) < count * sizeof(*entries))
        return -EFAULT;
    for (uint32_t i = 0; i < count; i++) {
        const struct open_file *file = file_at(entries[i].descriptor);
        unsigned events = file ? open_file_poll(file, entries[i].wanted) : 0;

        entries[i].found = file || entries[i].descriptor < 0
                               ? events & (entries[i].wanted | ALWAYS_REPORTED)
                               : POLLNVAL;
        ready += entries[i].found != 0;
    }
    return ready ? ready : wait_for_change(deadline);
}

int64_t sys_poll(const uint64_t *argument)
{
    int64_t milliseconds = (int)argument[2];

    return poll(argument[0], argument[1],
                milliseconds < 0 ? NEVER : clock_now() + milliseconds * NS_PER_MS);
}

int64_t sys_ppoll(const uint64_t *argument)
{
    uint64_t deadline;
    int64_t error = deadline_read(argument[2], false, 0, &deadline);

    if (error || (error = mask_borrow(argument[3], argument[4])))
        return error;
    return poll(argument[0], argument[1], deadline);
}

/* Keeps those of the set that have any of `events`, and returns how many. */
static int64_t keep_ready(uint64_t *set, uint32_t count, unsigned events)
{
    int64_t ready = 0;

    for (uint32_t number = 0; number < count; number++) {
        if (!(set[number / 64] & BIT(number % 64)))
            continue;
        if (!file_at(number))
            return -EBADF;
        if (open_file_poll(file_at(number), events) & events)
            ready++;
        else
            set[number / 64] &= ~BIT(number % 64);
    }
    return ready;
}

static int64_t select(const uint64_t *argument, uint64_t deadline)
{
    static const unsigned events[SELECT_SETS] = {POLLIN | ALWAYS_REPORTED, POLLOUT | POLLERR,
                                                 POLLPRI};
    uint64_t sets[SELECT_SETS][MAX_DESCRIPTORS / 64];
    uint32_t count = min_u64((uint32_t)argument[0], MAX_DESCRIPTORS);
    uint64_t size = align_up(count, 64) / 8;
    int64_t total = 0;

    if ((int)argument[0] < 0)
        return -EINVAL;
    for (unsigned i = 0; i < SELECT_SETS; i++) {
        int64_t ready = argument[1 + i] ? user_read(sets[i], argument[1 + i], size) : 0;

        if (ready || (argument[1 + i] && (ready = keep_ready(sets[i], count, events[i])) < 0))
            return ready;
        total += ready;
    }
    if (!total && (total = wait_for_change(deadline)))
        return total;
    for (unsigned i = 0; i < SELECT_SETS; i++)
        if (user_write_if_asked(argument[1 + i], sets[i], size))
            return -EFAULT;
    return total;
}

/* Both leave the time that is left where the time-out was. */
static int64_t select_for(const uint64_t *argument, uint64_t ns_per_fraction)
{
    uint64_t ns = 0;
    int64_t result = argument[4] ? moment_read(argument[4], ns_per_fraction, &ns) : 0;

    if (result)
        return result;
    result = select(argument, argument[4] ? clock_now() + ns : NEVER);
    if (argument[4] && result != -EWAITING && current->call.has_waited) {
        uint64_t deadline = current->call.deadline;
        struct moment left = moment_of(deadline - min_u64(deadline, clock_now()), ns_per_fraction);

        user_write(argument[4], &left, sizeof(left));
    }
    return result;
}

int64_t sys_select(const uint64_t *argument)
{
    return select_for(argument, NS_PER_US);
}

int64_t sys_pselect6(const uint64_t *argument)
{
    uint64_t mask_and_size[2] = {0};

    if (argument[5] && user_read(mask_and_size, argument[5], sizeof(mask_and_size)))
        return -EFAULT;
    int64_t error = mask_borrow(mask_and_size[0], mask_and_size[1]);

    return error ? error : select_for(argument, 1);
}
