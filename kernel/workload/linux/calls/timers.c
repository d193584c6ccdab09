/* Timers that send signals. Those of CPU time run on the ordinary clock. */
#include <linux/signal.h>
#include <linux/time.h>

#include "kernel/workload/linux/calls/calls.h"

#define INTERVAL_TIMERS 3

int64_t timer_exchange(struct timer *timer, uint64_t address, uint64_t old_address,
                       uint64_t ns_per_fraction, bool is_absolute, uint32_t clock)
{
    uint64_t now = clock_now(), interval, value;
    uint64_t left = timer->is_set
                        ? max_u64(timer->deadline - min_u64(timer->deadline, now), ns_per_fraction)
                        : 0;
    const struct moment old[] = {moment_of(timer->interval, ns_per_fraction),
                                 moment_of(left, ns_per_fraction)};

    if (address) {
        int64_t error = moment_read(address, ns_per_fraction, &interval);

        if (error ||
            (error = moment_read(address + sizeof(struct moment), ns_per_fraction, &value)))
            return error;
        timer->interval = interval;
        timer_set(timer, value ? deadline_of(value, is_absolute, clock) : NEVER);
    }
    return user_write_if_asked(old_address, old, sizeof(old));
}

static void send_signal(struct timer *timer)
{
    const struct process_timer *own = CONTAINER_OF(timer, struct process_timer, timer);
    struct task *task = own->task_id ? task_find(own->task_id) : NULL;
    struct signal_cause cause = {own->exists ? SI_TIMER : SI_KERNEL,
                                 (int)(own - own->process->timers), own->value};

    if (own->signal && (!own->task_id || (task && task->process == own->process)))
        signal_send(own->process, task, own->signal, cause);
}

static struct timer *interval_timer(uint32_t which)
{
    static const unsigned signals[INTERVAL_TIMERS] = {SIGALRM, SIGVTALRM, SIGPROF};
    struct process_timer *own = &current->process->timers[which];

    own->process = current->process;
    own->signal = signals[which];
    own->timer.expire = send_signal;
    return &own->timer;
}

int64_t sys_setitimer(const uint64_t *argument)
{
    if ((uint32_t)argument[0] >= INTERVAL_TIMERS)
        return -EINVAL;
    return timer_exchange(interval_timer(argument[0]), argument[1], argument[2], NS_PER_US, false,
                          0);
}

int64_t sys_alarm(const uint64_t *argument)
{
    struct timer *timer = interval_timer(ITIMER_REAL);
    uint64_t seconds = (uint32_t)argument[0], now = clock_now();
    uint64_t left = timer->is_set ? timer->deadline - min_u64(timer->deadline, now) : 0;

    timer->interval = 0;
    timer_set(timer, seconds ? now + seconds * NS_PER_SECOND : NEVER);
    return left ? max_u64(1, (left + NS_PER_SECOND / 2) / NS_PER_SECOND) : 0;
}

int64_t sys_timer_create(const uint64_t *argument)
{
    struct process *process = current->process;
    sigevent_t event = {.sigev_signo = SIGALRM, .sigev_notify = SIGEV_SIGNAL};
    int id = INTERVAL_TIMERS;

    if (argument[1] && user_read(&event, argument[1], sizeof(event)))
        return -EFAULT;
    if (event.sigev_notify != SIGEV_NONE && (unsigned)event.sigev_signo - 1 >= SIGNAL_COUNT)
        return -EINVAL;
    while (id < PROCESS_TIMERS && process->timers[id].exists)
        id++;
    if (id == PROCESS_TIMERS)
        return lacking(EAGAIN, "asked timer_create for more than %d timers",
                       PROCESS_TIMERS - INTERVAL_TIMERS);
    process->timers[id] = (struct process_timer){
        .timer.expire = send_signal,
        .process = process,
        .exists = true,
        .clock = argument[0],
        .signal = event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo,
        .task_id = event.sigev_notify & SIGEV_THREAD_ID ? event.sigev_notify_thread_id : 0,
        .value = argument[1] ? (uint64_t)event.sigev_value.sival_ptr : (uint64_t)id,
    };
    return user_write(argument[2], &id, sizeof(id));
}

static struct process_timer *created_timer(uint32_t id)
{
    return id < PROCESS_TIMERS && current->process->timers[id].exists
               ? &current->process->timers[id]
               : NULL;
}

int64_t sys_timer_settime(const uint64_t *argument)
{
    struct process_timer *own = created_timer(argument[0]);

    return own ? timer_exchange(&own->timer, argument[2], argument[3], 1,
                                argument[1] & TIMER_ABSTIME, own->clock)
               : -EINVAL;
}

int64_t sys_timer_delete(const uint64_t *argument)
{
    struct process_timer *own = created_timer(argument[0]);

    if (!own)
        return -EINVAL;
    timer_set(&own->timer, NEVER);
    own->exists = false;
    return 0;
}
