/* System calls that send, mask and wait for signals. */
#include <linux/signal.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/tasks/signal_frame.h"

#define SET_SIZE sizeof(uint64_t)

int64_t sys_rt_sigaction(const uint64_t *argument)
{
    uint32_t number = argument[0];

    if (!number || number > SIGNAL_COUNT || argument[3] != SET_SIZE ||
        (argument[1] && (number == SIGKILL || number == SIGSTOP)))
        return -EINVAL;
    struct signal_action old = current->process->signals.actions[number - 1], action;

    if (argument[1]) {
        if (user_read(&action, argument[1], sizeof(action)))
            return -EFAULT;
        signal_set_action(number, action);
    }
    return user_write_if_asked(argument[2], &old, sizeof(old));
}

int64_t sys_rt_sigprocmask(const uint64_t *argument)
{
    uint64_t old = current->signals.blocked, given;
    uint32_t how = argument[0];

    if (argument[3] != SET_SIZE || (argument[1] && how > SIG_SETMASK))
        return -EINVAL;
    if (argument[1]) {
        if (user_read(&given, argument[1], sizeof(given)))
            return -EFAULT;
        const uint64_t masks[] = {
            [SIG_BLOCK] = old | given, [SIG_UNBLOCK] = old & ~given, [SIG_SETMASK] = given};

        signal_set_mask(masks[how]);
    }
    return user_write_if_asked(argument[2], &old, sizeof(old));
}

int64_t sys_rt_sigpending(const uint64_t *argument)
{
    uint64_t pending = current->signals.pending | current->process->signals.pending;

    return user_write(argument[0], &(uint64_t){pending & current->signals.blocked}, SET_SIZE);
}

int64_t sys_rt_sigreturn(const uint64_t *argument)
{
    (void)argument;
    if (!signal_frame_pop())
        process_exit(SIGSEGV);
    return -EJUSTRETURN;
}

int64_t sys_rt_sigsuspend(const uint64_t *argument)
{
    int64_t error = mask_borrow(argument[0], argument[1]);

    return error ? error : task_wait(NULL, NEVER, EINTR);
}

int64_t sys_rt_sigtimedwait(const uint64_t *argument)
{
    uint64_t set, deadline;
    int64_t error = argument[3] == SET_SIZE ? user_read(&set, argument[0], sizeof(set)) : -EINVAL;

    if (error || (error = deadline_read(argument[2], false, 0, &deadline)))
        return error;
    unsigned number = signal_take(set & ~SIGNAL_BIT(SIGKILL));

    if (!number)
        error = task_wait(NULL, deadline, EINTR);
    else if (argument[1])
        error =
            signal_write_info(argument[1], number, current->process->signals.causes[number - 1]);
    current->signals.awaited = error == -EWAITING ? set : 0;
    return error == -ETIMEDOUT ? -EAGAIN : error ? error : number;
}

int64_t sys_sigaltstack(const uint64_t *argument)
{
    struct task_signals *signals = &current->signals;
    stack_t old = {(void *)signals->stack, signal_stack_flags(), signals->stack_size}, wanted;

    if (argument[0]) {
        if (user_read(&wanted, argument[0], sizeof(wanted)))
            return -EFAULT;
        if (old.ss_flags == SS_ONSTACK)
            return -EPERM;
        if (wanted.ss_flags & ~(SS_DISABLE | SS_ONSTACK))
            return lacking(EINVAL, "gave sigaltstack the flags %#x", wanted.ss_flags);
        if (wanted.ss_flags != SS_DISABLE && wanted.ss_size < MINSIGSTKSZ)
            return -ENOMEM;
        signals->stack = wanted.ss_flags == SS_DISABLE ? 0 : (uint64_t)wanted.ss_sp;
        signals->stack_size = wanted.ss_flags == SS_DISABLE ? 0 : wanted.ss_size;
    }
    return user_write_if_asked(argument[1], &old, sizeof(old));
}

/* Signal 0 only asks whether the target exists. */
static int64_t send(struct process *process, struct task *task, uint32_t number, int code,
                    uint64_t value)
{
    if (!process || number > SIGNAL_COUNT)
        return process ? -EINVAL : -ESRCH;
    if (number)
        signal_send(process, task, number,
                    (struct signal_cause){code, current->process->id, value});
    return 0;
}

int64_t sys_kill(const uint64_t *argument)
{
    int target = (int)argument[0], group = target ? -target : current->process->group;
    int64_t result = -ESRCH;

    if (target > 0)
        return send(process_find(target), NULL, argument[1], SI_USER, 0);
    for (struct process *each = processes(); each; each = each->next)
        if (target == -1 ? each != current->process : each->group == group)
            result = send(each, NULL, argument[1], SI_USER, 0);
    return result;
}

int64_t sys_tgkill(const uint64_t *argument)
{
    struct task *task = task_find((int)argument[1]);

    if (!task || ((int)argument[0] && (int)argument[0] != task->process->id))
        return -ESRCH;
    return send(task->process, task, argument[2], SI_TKILL, 0);
}

int64_t sys_rt_sigqueueinfo(const uint64_t *argument)
{
    siginfo_t info;

    if (user_read(&info, argument[2], sizeof(info)))
        return -EFAULT;
    return send(process_find((int)argument[0]), NULL, argument[1], SI_QUEUE, (uint64_t)info.si_ptr);
}
