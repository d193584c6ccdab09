#include "kernel/workload/linux/tasks/signal.h"

#include <linux/signal.h>

#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/signal_frame.h"

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING                                                                                   \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HARMLESS                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

#define DEFAULT_ACTION 0
#define IGNORE_ACTION  1

#define SYSCALL_SIZE 2

static uint64_t handler_of(const struct process *process, unsigned number)
{
    return process->signals.actions[number - 1].handler;
}

static bool is_ignored(const struct process *process, unsigned number)
{
    uint64_t handler = handler_of(process, number);

    return handler == IGNORE_ACTION ||
           (handler == DEFAULT_ACTION && SIGNAL_BIT(number) & (HARMLESS | STOPPING));
}

static bool wake_if_it_takes(struct task *task, uint64_t set)
{
    bool takes = set & (~task->signals.blocked | task->signals.awaited);

    if (takes) {
        task_wake(task);
        task_interrupt(task);
    }
    return takes;
}

void signal_wake_a_taker(struct process *process)
{
    for (uint64_t left = process->signals.pending; left; left &= left - 1)
        for (struct task *task = process->tasks; task && !wake_if_it_takes(task, left & -left);)
            task = task->next;
}

void signal_send(struct process *process, struct task *task, unsigned number,
                 struct signal_cause cause)
{
    const struct task *target = task ? task : process->tasks;

    if (SIGNAL_BIT(number) & STOPPING && handler_of(process, number) == DEFAULT_ACTION)
        lacking(0, "sent signal %u to stop a process", number);
    /* A blocked one is kept, as its action may change meanwhile. */
    if (!target || (is_ignored(process, number) && !(target->signals.blocked & SIGNAL_BIT(number))))
        return;
    uint64_t *pending = task ? &task->signals.pending : &process->signals.pending;

    if (number >= SIGRTMIN && cause.code != SI_TIMER && *pending & SIGNAL_BIT(number))
        remark("sent real-time signal %u while it was pending, and bareperf queues none", number);
    process->signals.causes[number - 1] = cause;
    *pending |= SIGNAL_BIT(number);
    if (task)
        wake_if_it_takes(task, SIGNAL_BIT(number));
    else
        signal_wake_a_taker(process);
}

bool signal_discards_children(const struct process *process)
{
    return handler_of(process, SIGCHLD) == IGNORE_ACTION ||
           process->signals.actions[SIGCHLD - 1].flags & SA_NOCLDWAIT;
}

void signal_set_action(unsigned number, struct signal_action action)
{
    struct process *process = current->process;

    process->signals.actions[number - 1] = action;
    if (!is_ignored(process, number))
        return;
    process->signals.pending &= ~SIGNAL_BIT(number);
    for (struct task *task = process->tasks; task; task = task->next)
        task->signals.pending &= ~SIGNAL_BIT(number);
}

void signal_set_mask(uint64_t blocked)
{
    current->signals.blocked = blocked & ~UNBLOCKABLE;
    signal_wake_a_taker(current->process);
}

void signal_borrow_mask(uint64_t blocked)
{
    struct task_signals *signals = &current->signals;

    if (!signals->restores_mask)
        signals->mask_to_restore = signals->blocked;
    signals->restores_mask = true;
    signal_set_mask(blocked);
}

static uint64_t pending(void)
{
    return current->signals.pending | current->process->signals.pending;
}

unsigned signal_take(uint64_t set)
{
    uint64_t *from = current->signals.pending & set ? &current->signals.pending
                                                    : &current->process->signals.pending;
    unsigned number = __builtin_ffsl(*from & set);

    if (number)
        *from &= ~SIGNAL_BIT(number);
    return number;
}

bool signal_is_waiting(void)
{
    for (unsigned number; (number = __builtin_ffsl(pending() & ~current->signals.blocked));) {
        if (!is_ignored(current->process, number))
            return true;
        signal_take(SIGNAL_BIT(number));
    }
    return false;
}

bool signal_has_handler(unsigned number)
{
    return handler_of(current->process, number) > IGNORE_ACTION &&
           !(current->signals.blocked & SIGNAL_BIT(number));
}

/* False if the process has ended. */
static bool act_on(unsigned number, int64_t result)
{
    struct task *task = current;
    struct signal_action *action = &task->process->signals.actions[number - 1];
    uint64_t old_mask =
        task->signals.restores_mask ? task->signals.mask_to_restore : task->signals.blocked;

    if (result == -ERESTARTSYS && action->flags & SA_RESTART) {
        task->registers.rax = task->call.number;
        task->registers.at.rip -= SYSCALL_SIZE;
    }
    if (action->handler == DEFAULT_ACTION || !signal_frame_push(number, action, old_mask)) {
        process_exit(action->handler == DEFAULT_ACTION ? (int)number : SIGSEGV);
        return false;
    }
    task->signals.restores_mask = false;
    signal_set_mask(task->signals.blocked | action->mask |
                    (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(number)));
    if (action->flags & SA_RESETHAND)
        action->handler = DEFAULT_ACTION;
    return true;
}

static void restore_mask(void)
{
    if (current->signals.restores_mask)
        signal_set_mask(current->signals.mask_to_restore);
    current->signals.restores_mask = false;
}

void signal_deliver(int64_t result)
{
    if (result != -EINTR)
        restore_mask();
    for (; signal_is_waiting(); result = 0)
        if (!act_on(signal_take(~current->signals.blocked), result))
            return;
    restore_mask();
}

void signal_forget_handlers(struct process *process)
{
    for (struct signal_action *action = process->signals.actions;
         action < process->signals.actions + SIGNAL_COUNT; action++)
        *action = (struct signal_action){
            .handler = action->handler == IGNORE_ACTION ? IGNORE_ACTION : DEFAULT_ACTION};
}
