/* System calls that start, replace, end and wait for threads and processes. */
#include <linux/sched.h>
#include <linux/signal.h>
#include <linux/wait.h>

#include "kernel/probe/function_trap.h"
#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/tasks/exec.h"
#include "kernel/workload/linux/tasks/scheduler.h"
#include "kernel/workload/linux/tasks/signal_frame.h"
#include "lib/libc.h"

#define THREAD_FLAGS (CLONE_THREAD | CLONE_FS | CLONE_FILES | CLONE_SIGHAND)
#define OTHER_FLAGS                                                                                \
    (CLONE_VM | CLONE_VFORK | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID |            \
     CLONE_CHILD_CLEARTID | CLONE_SYSVSEM | CLONE_DETACHED | CLONE_UNTRACED | CLONE_IO |           \
     CLONE_CLEAR_SIGHAND)

/* Linux's MAX_ARG_STRLEN. */
#define LONGEST_ARGUMENT (128 * KIB)

#define RUSAGE_SIZE  144
#define NS_PER_YIELD NS_PER_MS

static struct task *create_child(const struct clone_args *asked)
{
    if (asked->flags & CLONE_THREAD)
        return task_create(current->process);
    struct process *child = process_fork(asked->flags & CLONE_VM);

    child->exit_signal = asked->exit_signal;
    child->vfork_task = asked->flags & CLONE_VFORK ? current->id : 0;
    if (asked->flags & CLONE_CLEAR_SIGHAND)
        signal_forget_handlers(child);
    child->tasks->signals.stack = current->signals.stack;
    child->tasks->signals.stack_size = current->signals.stack_size;
    return child->tasks;
}

/* `asked->stack` is where the child's stack pointer starts, or 0 for the parent's. */
static int64_t clone(const struct clone_args *asked)
{
    struct task *parent = current;
    uint64_t flags = asked->flags, shared = flags & THREAD_FLAGS;

    if (parent->call.done)
        return parent->call.was_released ? (int64_t)parent->call.done : task_wait(NULL, NEVER, 0);
    if (flags & ~(THREAD_FLAGS | OTHER_FLAGS) ||
        (shared && (shared != THREAD_FLAGS || (flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)))
        return lacking(EINVAL, "gave clone the flags %#lx", flags);
    if (asked->exit_signal > SIGNAL_COUNT || (flags & CLONE_SETTLS && asked->tls >= LOWER_HALF_END))
        return -EINVAL;
    struct task *child = create_child(asked);

    child->registers = parent->registers;
    child->registers.rax = 0;
    child->registers.at.rsp = asked->stack ? asked->stack : parent->registers.at.rsp;
    child->fs_base = flags & CLONE_SETTLS ? asked->tls : parent->fs_base;
    child->gs_base = parent->gs_base;
    child->signals.blocked = parent->signals.blocked;
    child->id_address_to_set = flags & CLONE_CHILD_SETTID ? asked->child_tid : 0;
    child->id_address_to_clear = flags & CLONE_CHILD_CLEARTID ? asked->child_tid : 0;
    memcpy(child->name, parent->name, sizeof(child->name));
    if (flags & CLONE_PARENT_SETTID)
        user_write(asked->parent_tid, &child->id, sizeof(child->id));
    parent->call.done = child->id;
    return flags & CLONE_VFORK ? task_wait(NULL, NEVER, 0) : child->id;
}

int64_t sys_clone(const uint64_t *argument)
{
    return clone(&(struct clone_args){.flags = (uint32_t)argument[0] & ~CSIGNAL,
                                      .exit_signal = argument[0] & CSIGNAL,
                                      .stack = argument[1],
                                      .parent_tid = argument[2],
                                      .child_tid = argument[3],
                                      .tls = argument[4]});
}

int64_t sys_clone3(const uint64_t *argument)
{
    struct clone_args asked = {0};

    if (argument[1] < CLONE_ARGS_SIZE_VER0)
        return -EINVAL;
    if (!current->call.done && user_read(&asked, argument[0], min_u64(argument[1], sizeof(asked))))
        return -EFAULT;
    if (asked.set_tid_size)
        return lacking(EINVAL, "asked clone3 for a process id");
    asked.stack += asked.stack_size;
    return clone(&asked);
}

static int64_t read_strings(struct strings *strings, uint64_t address, uint64_t *total)
{
    for (uint64_t text; address; address += sizeof(text)) {
        int64_t error = user_read(&text, address, sizeof(text));

        if (error || !text || (error = user_check_string(text, LONGEST_ARGUMENT)))
            return error == -ENAMETOOLONG ? -E2BIG : error;
        *total += strlen((const char *)text) + 1 + sizeof(text);
        if (*total > MAX_ARGUMENT_BYTES)
            return -E2BIG;
        strings_insert(strings, strings->count, (const char *)text);
    }
    return 0;
}

int64_t sys_execveat(const uint64_t *argument)
{
    char path[PATH_MAX];
    struct exec exec = {.path = path};
    uint64_t total = 0;
    int64_t error = user_check_string(argument[1], sizeof(path));

    if (error || (error = node_at((int)argument[0], argument[1], argument[4], &exec.file)))
        return error;
    memcpy(path, (const char *)argument[1], strlen((const char *)argument[1]) + 1);
    if (!(error = read_strings(&exec.arguments, argument[2], &total)) &&
        !(error = read_strings(&exec.environment, argument[3], &total)))
        error = exec_start(&exec);
    exec_release(&exec);
    return error;
}

static int status_of_exit(uint64_t code)
{
    return (uint8_t)code << 8;
}

static void check_open_calls(void)
{
    if (this_thread->tally)
        function_trap_check_calls(this_thread->tally);
}

int64_t sys_exit(const uint64_t *argument)
{
    check_open_calls();
    task_exit(status_of_exit(argument[0]));
    return 0;
}

int64_t sys_exit_group(const uint64_t *argument)
{
    check_open_calls();
    process_exit(status_of_exit(argument[0]));
    return 0;
}

/* Sets `*ended` to a child that has ended, or under WNOHANG to NULL if none has. An `id` or `group`
 * of 0 matches any. The child's use of resources reads as zeros. */
static int64_t find_ended(int id, int group, unsigned options, uint64_t usage,
                          struct process **ended)
{
    static const uint8_t no_usage[RUSAGE_SIZE];
    bool has_children = false;

    for (*ended = processes(); *ended; *ended = (*ended)->next) {
        const struct process *each = *ended;

        if (each->parent != current->process || (id && each->id != id) ||
            (group && each->group != group))
            continue;
        if (!each->tasks)
            return user_write_if_asked(usage, no_usage, sizeof(no_usage));
        has_children = true;
    }
    if (!has_children || options & WNOHANG)
        return has_children ? 0 : -ECHILD;
    return task_wait(&current->process->child_ends, NEVER, ERESTARTSYS);
}

int64_t sys_wait4(const uint64_t *argument)
{
    int asked = (int)argument[0], group = asked < -1 ? -asked : asked ? 0 : current->process->group;
    struct process *ended;
    int64_t error = find_ended(asked > 0 ? asked : 0, group, argument[2], argument[3], &ended);

    if (error || !ended)
        return error;
    int id = ended->id, status = ended->wait_status;

    process_reap(ended);
    return user_write_if_asked(argument[1], &status, sizeof(status)) ? -EFAULT : id;
}

int64_t sys_waitid(const uint64_t *argument)
{
    uint32_t kind = argument[0], options = argument[3];
    int id = (int)argument[1], group = id ? id : current->process->group;
    struct process *ended;

    if (kind > P_PGID || !(options & WEXITED))
        return lacking(EINVAL, "gave waitid the type %u with the options %#x", kind, options);
    int64_t error = find_ended(kind == P_PID ? id : 0, kind == P_PGID ? group : 0, options,
                               argument[4], &ended);

    if (!error && argument[2])
        error = signal_write_info(argument[2], ended ? SIGCHLD : 0,
                                  ended ? process_cause_of_end(ended) : (struct signal_cause){0});
    if (!error && ended && !(options & WNOWAIT))
        process_reap(ended);
    return error;
}

int64_t sys_set_tid_address(const uint64_t *argument)
{
    current->id_address_to_clear = argument[0];
    return current->id;
}

int64_t sys_set_robust_list(const uint64_t *argument)
{
    current->robust_list = argument[0];
    return 0;
}

/* One that yields to nobody may be waiting for a sleeper. */
int64_t sys_sched_yield(const uint64_t *argument)
{
    (void)argument;
    if (!ready_queue.first && timers_are_set())
        clock_nudge(NS_PER_YIELD);
    scheduler_yield();
    return 0;
}
