#include "kernel/workload/linux/tasks/process.h"

#include <asm/siginfo.h>
#include <linux/signal.h>

#include "arch/page_entry.h"
#include "kernel/probe/tally.h"
#include "kernel/workload/linux/files/devices.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/futex.h"
#include "kernel/workload/linux/tasks/scheduler.h"
#include "kernel/workload/linux/tasks/user.h"

#define USUAL_DESCRIPTORS 1024
#define SIGNAL_OF_STATUS  0x7f

static struct process *first;
static unsigned process_count;

static struct process *process_create(void)
{
    if (process_count == MAX_PROCESSES)
        run_end(STATUS_BAD_REQUEST,
                "started more than %'d processes, the most that can run at once", MAX_PROCESSES);
    struct process *process = POOL_NEW(struct process), **link = &first;

    process_count++;
    while (*link)
        link = &(*link)->next;
    *link = process;
    process->id = task_create(process)->id;
    return process;
}

void processes_reset(struct node *folder)
{
    first = NULL;
    process_count = 0;
    tasks_reset();
    futexes_reset();

    struct process *process = process_create();

    process->group = process->session = CALLER_PROCESS_ID;
    process->space = space_create();
    process->folder = folder;
    process->umask = view_caller()->umask;
    for (size_t i = 0; i < COUNT_OF(process->limits); i++)
        process->limits[i] = (struct resource_limit){UINT64_MAX, UINT64_MAX};
    process->limits[RLIMIT_STACK].soft = USER_STACK_SIZE;
    process->limits[RLIMIT_NOFILE] = (struct resource_limit){USUAL_DESCRIPTORS, MAX_DESCRIPTORS};
    process->descriptors.limit = USUAL_DESCRIPTORS;
    devices_open_standard_streams(&process->descriptors);
    scheduler_choose();
}

struct process *processes(void)
{
    return first;
}

struct task *task_find(int id)
{
    for (const struct process *process = first; process; process = process->next)
        for (struct task *task = process->tasks; task; task = task->next)
            if (task->id == id)
                return task;
    return NULL;
}

struct process *process_find(int id)
{
    for (struct process *process = first; process; process = process->next)
        if (process->id == id)
            return process;
    const struct task *task = task_find(id);

    return task ? task->process : NULL;
}

struct process *process_fork(bool shares_memory)
{
    struct process *parent = current->process, *child = process_create();

    child->group = parent->group;
    child->session = parent->session;
    child->parent = parent;
    child->is_uncounted = parent->is_uncounted;
    if (this_thread->tally)
        tally_copy_task(this_thread->tally, child->tasks->regions);
    child->space = shares_memory ? parent->space : space_copy(parent->space);
    child->space->users += shares_memory;
    descriptors_copy(&child->descriptors, &parent->descriptors);
    child->folder = parent->folder;
    child->executable = parent->executable;
    child->umask = parent->umask;
    for (size_t i = 0; i < COUNT_OF(child->limits); i++)
        child->limits[i] = parent->limits[i];
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        child->signals.actions[i] = parent->signals.actions[i];
    child->arguments = parent->arguments;
    child->environment = parent->environment;
    child->auxiliary = parent->auxiliary;
    return child;
}

void process_release_vfork(void)
{
    struct task *waiting = task_find(current->process->vfork_task);

    current->process->vfork_task = 0;
    if (waiting) {
        waiting->call.was_released = true;
        task_wake(waiting);
    }
}

void process_end_other_tasks(void)
{
    for (struct task *task = current->process->tasks, *next; task; task = next) {
        next = task->next;
        if (task != current)
            task_destroy(task);
    }
}

void process_reap(struct process *process)
{
    struct process **link = &first;

    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    process_count--;
    pool_give_back(process, sizeof(*process));
}

/* As with perf, the run is over when the first process is. */
static _Noreturn void end_run(int wait_status)
{
    unsigned signal = wait_status & SIGNAL_OF_STATUS, status = wait_status >> 8;

    for (const struct process *other = first->next; other; other = other->next)
        run.left_others_running |= other->tasks != NULL;
    if (signal == SIGABRT)
        run_end(STATUS_FAULT, "aborted (SIGABRT)");
    if (signal)
        run_end(STATUS_FAULT, "was killed by signal %u", signal);
    run_end(status ? STATUS_FAILED : STATUS_OK, "exited with status %u", status);
}

static void abandon_children(const struct process *parent)
{
    for (struct process *child = first, *next; child; child = next) {
        next = child->next;
        if (child->parent != parent)
            continue;
        child->parent = NULL;
        if (!child->tasks)
            process_reap(child);
    }
}

struct signal_cause process_cause_of_end(const struct process *process)
{
    int signal = process->wait_status & SIGNAL_OF_STATUS;

    return (struct signal_cause){signal ? CLD_KILLED : CLD_EXITED, process->id,
                                 signal ? signal : process->wait_status >> 8};
}

static void tell_parent(struct process *process)
{
    struct process *parent = process->parent;

    if (parent && process->exit_signal)
        signal_send(parent, NULL, process->exit_signal, process_cause_of_end(process));
    if (parent)
        queue_wake_all(&parent->child_ends);
    if (!parent || signal_discards_children(parent))
        process_reap(process);
}

/* The list is a ring through its head. */
static void check_robust_list(void)
{
    uint64_t head = current->robust_list, next;

    if (head && !user_read(&next, head, sizeof(next)) && next != head)
        remark("had a thread that ended with a robust mutex locked, and bareperf tells no waiter");
}

void process_exit(int wait_status)
{
    struct process *process = current->process;

    if (process == first)
        end_run(wait_status);
    check_robust_list();
    process_release_vfork();
    process_end_other_tasks();
    task_destroy(current);
    for (size_t i = 0; i < PROCESS_TIMERS; i++)
        timer_set(&process->timers[i].timer, NEVER);
    descriptors_close_all(&process->descriptors);
    page_root_load(NULL);
    space_release(process->space);
    process->wait_status = wait_status;
    abandon_children(process);
    tell_parent(process);
}

void task_exit(int wait_status)
{
    uint64_t address = current->id_address_to_clear;
    struct process *process = current->process;

    if (process->tasks == current && !current->next) {
        process_exit(wait_status);
        return;
    }
    check_robust_list();
    if (address && !user_write(address, &(uint32_t){0}, sizeof(uint32_t)))
        futex_wake(futex_key_of(address), 1, UINT32_MAX);
    task_destroy(current);
    signal_wake_a_taker(process);
}
