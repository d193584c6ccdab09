/* futex(2), but for priority inheritance. */
#include "kernel/workload/linux/tasks/futex.h"

#include <linux/futex.h>
#include <linux/time.h>

#include "kernel/workload/linux/calls/calls.h"

/* A count below 1 wakes one. */
static int64_t wake(const uint64_t *argument, uint32_t bits)
{
    return futex_wake(futex_key_of(argument[0]), (int)argument[2] > 0 ? (int)argument[2] : 1, bits);
}

static int64_t wait(const uint64_t *argument, bool is_absolute, uint32_t bits)
{
    struct system_call_state *call = &current->call;
    uint32_t clock = argument[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, value;
    uint64_t deadline;

    /* A task that was woken for a signal may have missed its waker meanwhile, so it never goes back
     * to the queue: a futex may wake for no reason. */
    if (call->has_waited && !call->was_released && signal_is_waiting())
        return argument[3] ? -EINTR : -ERESTARTSYS;
    if (call->has_waited)
        return !call->was_released && call->deadline <= clock_now() ? -ETIMEDOUT : 0;
    int64_t error = bits ? deadline_read(argument[3], is_absolute, clock, &deadline) : -EINVAL;

    if (error || (error = user_read(&value, argument[0], sizeof(value))))
        return error;
    if (value != (uint32_t)argument[2])
        return -EAGAIN;
    call->futex = futex_key_of(argument[0]);
    call->done = bits;
    return task_wait(futex_queue(call->futex), deadline, ERESTARTSYS);
}

static int64_t requeue(const uint64_t *argument, bool compares)
{
    struct futex_key from = futex_key_of(argument[0]);
    uint32_t value;

    if (user_read(&value, argument[0], sizeof(value)))
        return -EFAULT;
    if (compares && value != (uint32_t)argument[5])
        return -EAGAIN;
    int64_t woken = futex_wake(from, (int)argument[2], FUTEX_BITSET_MATCH_ANY);

    return woken + futex_requeue(from, futex_key_of(argument[4]), (int)argument[3]);
}

/* Other CPUs may be in ring 3 meanwhile. Returns the old value. */
static uint32_t change_atomically(uint32_t *word, unsigned operation, uint32_t bits)
{
    for (uint32_t old = __atomic_load_n(word, __ATOMIC_RELAXED);;) {
        const uint32_t results[] = {bits, old + bits, old | bits, old & ~bits, old ^ bits};

        if (__atomic_compare_exchange_n(word, &old, results[operation], false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            return old;
    }
}

/* The last argument has four bits of operation and four of comparison, and twelve for each one's
 * number.
 */
static int64_t change_and_wake(const uint64_t *argument)
{
    uint32_t code = argument[5], operation = code >> 28 & 7, comparison = code >> 24 & 15;
    int32_t operand = (int32_t)(code << 8) >> 20, compared = (int32_t)(code << 20) >> 20, old;
    uint32_t bits = code >> 28 & FUTEX_OP_OPARG_SHIFT ? 1U << (operand & 31) : (uint32_t)operand;

    if (operation > FUTEX_OP_XOR || comparison > FUTEX_OP_CMP_GE)
        return -ENOSYS;
    if (argument[4] % sizeof(old))
        return -EINVAL;
    if (user_usable_size(argument[4], sizeof(old), PROT_WRITE) < sizeof(old))
        return -EFAULT;
    old = change_atomically((uint32_t *)argument[4], operation, bits);
    const bool holds[] = {old == compared, old != compared,  (old < compared),
                          old <= compared, (old > compared), old >= compared};
    int64_t woken = futex_wake(futex_key_of(argument[0]), (int)argument[2], FUTEX_BITSET_MATCH_ANY);

    return woken + futex_wake(futex_key_of(argument[4]), holds[comparison] ? (int)argument[3] : 0,
                              FUTEX_BITSET_MATCH_ANY);
}

int64_t sys_futex(const uint64_t *argument)
{
    uint32_t command = argument[1] & FUTEX_CMD_MASK;

    if (argument[0] % sizeof(uint32_t))
        return -EINVAL;
    switch (command) {
    case FUTEX_WAIT:
        return wait(argument, false, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET:
        return wait(argument, true, argument[5]);
    case FUTEX_WAKE:
        return wake(argument, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
        return wake(argument, argument[5]);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return requeue(argument, command == FUTEX_CMP_REQUEUE);
    case FUTEX_WAKE_OP:
        return change_and_wake(argument);
    default:
        return lacking(ENOSYS, "gave futex the command %u", command);
    }
}
