/* System calls about the program's CPUs, which it knows as 0, 1 and so on, whichever they are. */
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/run/cpus.h"

#define MASK_WORDS (MAX_CPUS / 64)

static struct task *task_of(uint64_t id)
{
    return (int)id ? task_find((int)id) : current;
}

int64_t sys_sched_getaffinity(const uint64_t *argument)
{
    const struct task *task = task_of(argument[0]);
    uint64_t mask[MASK_WORDS] = {0}, size = align_up(cpus_count(), 64) / 8;

    if (!task || (uint32_t)argument[1] < size)
        return task ? -EINVAL : -ESRCH;
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (!task->is_pinned || each == task->home)
            mask[each->index / 64] |= BIT(each->index % 64);
    return user_write(argument[2], mask, size) ? -EFAULT : (int64_t)size;
}

/* A task is held to one CPU or to none. A program that names CPUs which it lacks runs all the same.
 */
int64_t sys_sched_setaffinity(const uint64_t *argument)
{
    struct task *task = task_of(argument[0]);
    uint64_t mask[MASK_WORDS] = {0};
    struct thread *chosen = NULL;
    unsigned count = 0;

    if (!task || user_read(mask, argument[2], min_u64((uint32_t)argument[1], sizeof(mask))))
        return task ? -EFAULT : -ESRCH;
    FOR_EACH_TEAMMATE (each, this_thread->lead) {
        if (mask[each->index / 64] & BIT(each->index % 64)) {
            chosen = each;
            count++;
        }
    }
    if (count != 1 && count != cpus_count())
        lacking(0, "asked for a set of CPUs that is neither one nor all of its %u", cpus_count());
    task->is_pinned = count == 1;
    if (task->is_pinned)
        task_move(task, chosen);
    return 0;
}

/* The interrupt is the fence. To a query, 0 says that no command is worth using. */
int64_t sys_membarrier(const uint64_t *argument)
{
    (void)argument;
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        cpus_recall(each);
    return 0;
}

int64_t sys_getcpu(const uint64_t *argument)
{
    if (user_write_if_asked(argument[0], &this_thread->index, sizeof(uint32_t)))
        return -EFAULT;
    return user_write_if_asked(argument[1], &(uint32_t){0}, sizeof(uint32_t));
}
