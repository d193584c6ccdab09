/* Signals come only from the program itself, and one that takes effect ends it. */
#include <linux/signal.h>

#include "kernel/workload/linux/calls.h"
#include "kernel/workload/linux/process.h"
#include "kernel/workload/linux/user.h"

#define SIGNAL_BIT(number) BIT((number)-1)

#define UNSTOPPABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define HARMLESS                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static void deliver(unsigned number)
{
    __sighandler_t handler = (__sighandler_t)current->signal_actions[number - 1].handler;

    if (handler == SIG_IGN || (handler == SIG_DFL && SIGNAL_BIT(number) & HARMLESS))
        return;
    if (number == SIGABRT)
        process_end(STATUS_FAULT, "aborted (SIGABRT)");
    if (handler == SIG_DFL)
        process_end(STATUS_FAULT, "killed itself with signal %u", number);
    process_end(STATUS_BAD_REQUEST,
                "raised signal %u, and bareperf runs no signal handlers: call the handler directly",
                number);
}

static void deliver_pending(void)
{
    for (uint64_t due; (due = current->pending_signals & ~current->blocked_signals);) {
        unsigned number = __builtin_ctzl(due) + 1;

        current->pending_signals &= ~SIGNAL_BIT(number);
        deliver(number);
    }
}

int64_t sys_rt_sigaction(const uint64_t *argument)
{
    uint32_t number = argument[0];

    if (!number || number > SIGNAL_COUNT || argument[3] != sizeof(current->blocked_signals) ||
        (argument[1] && SIGNAL_BIT(number) & UNSTOPPABLE))
        return -EINVAL;
    struct signal_action *action = &current->signal_actions[number - 1], old = *action;

    if (argument[1] && user_read(action, argument[1], sizeof(*action)))
        return -EFAULT;
    return argument[2] ? user_write(argument[2], &old, sizeof(old)) : 0;
}

int64_t sys_rt_sigprocmask(const uint64_t *argument)
{
    uint64_t old = current->blocked_signals, given;
    uint32_t how = argument[0];

    if (argument[3] != sizeof(old) || (argument[1] && how > SIG_SETMASK))
        return -EINVAL;
    if (argument[1]) {
        if (user_read(&given, argument[1], sizeof(given)))
            return -EFAULT;
        const uint64_t masks[] = {
            [SIG_BLOCK] = old | given, [SIG_UNBLOCK] = old & ~given, [SIG_SETMASK] = given};

        current->blocked_signals = masks[how] & ~UNSTOPPABLE;
        deliver_pending();
    }
    return argument[2] ? user_write(argument[2], &old, sizeof(old)) : 0;
}

int64_t sys_sigaltstack(const uint64_t *argument)
{
    static const stack_t none = {.ss_flags = SS_DISABLE};

    return argument[1] ? user_write(argument[1], &none, sizeof(none)) : 0;
}

/* Process 0 is the caller's group. */
int64_t sys_kill(const uint64_t *argument)
{
    uint32_t target = argument[0], number = argument[1];

    if (number > SIGNAL_COUNT)
        return -EINVAL;
    if (target && target != PROCESS_ID)
        return -ESRCH;
    if (number)
        current->pending_signals |= SIGNAL_BIT(number);
    deliver_pending();
    return 0;
}

int64_t sys_tgkill(const uint64_t *argument)
{
    return (uint32_t)argument[0] == PROCESS_ID ? sys_kill(argument + 1) : -ESRCH;
}
