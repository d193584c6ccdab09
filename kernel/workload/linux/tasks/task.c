#include "kernel/workload/linux/tasks/task.h"

#include "arch/page_entry.h"
#include "arch/x86.h"
#include "kernel/workload/linux/files/input.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/process.h"

/* Those that wait only for a signal or a time. */
static struct queue sleeping_queue;

static unsigned task_count;
static int next_id;

void tasks_reset(void)
{
    ready_queue = polling_queue = sleeping_queue = (struct queue){0};
    task_count = 0;
    next_id = FIRST_PROCESS_ID;
    current = NULL;
}

void task_wake(struct task *task)
{
    if (task->waiter.queue && task->waiter.queue != &ready_queue)
        queue_join(&ready_queue, &task->waiter);
}

static void wake_at_deadline(struct timer *timer)
{
    task_wake(CONTAINER_OF(timer, struct task, timer));
}

struct task *task_create(struct process *process)
{
    if (task_count == MAX_TASKS)
        run_end(STATUS_BAD_REQUEST, "started more than %'d threads, the most that can run at once",
                MAX_TASKS);
    if (task_count && run.ends_at_second_task) {
        run.had_second_task = true;
        run_end(STATUS_OK, "started a second task");
    }
    struct task *task = POOL_NEW(struct task), **link = &process->tasks;

    task_count++;
    task->id = next_id++;
    task->process = process;
    task->timer.expire = wake_at_deadline;
    task->vector_state = pool_take(CPU_VECTOR_STATE_SIZE);
    cpu_save_vector_state(task->vector_state);
    while (*link)
        link = &(*link)->next;
    *link = task;
    queue_join(&ready_queue, &task->waiter);
    return task;
}

void task_destroy(struct task *task)
{
    struct task **link = &task->process->tasks;

    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    queue_leave(&task->waiter);
    timer_set(&task->timer, NEVER);
    if (task == current)
        current = NULL;
    task_count--;
    pool_give_back(task->vector_state, CPU_VECTOR_STATE_SIZE);
    pool_give_back(task, sizeof(*task));
}

/* SWAPGS has put the program's GS aside. */
void task_set_bases(uint64_t fs_base, uint64_t gs_base)
{
    wrmsr(MSR_FS_BASE, current->fs_base = fs_base);
    wrmsr(MSR_KERNEL_GS_BASE, current->gs_base = gs_base);
}

int64_t task_wait(struct queue *queue, uint64_t deadline, int interrupted)
{
    struct task *task = current;

    if (!task->call.has_waited)
        task->call.deadline = deadline;
    task->call.has_waited = true;
    if (interrupted && signal_is_waiting())
        return -interrupted;
    if (task->call.deadline != NEVER && task->call.deadline <= clock_now())
        return -ETIMEDOUT;
    queue_join(queue ? queue : &sleeping_queue, &task->waiter);
    timer_set(&task->timer, task->call.deadline);
    return -EWAITING;
}

void task_yield(void)
{
    timers_expire();
    input_look_again();
    if (ready_queue.first)
        queue_join(&ready_queue, &current->waiter);
}

static void switch_to(struct task *task)
{
    struct task *previous = current;

    if (previous)
        cpu_save_vector_state(previous->vector_state);
    cpu_load_vector_state(task->vector_state);
    if (!previous || previous->process->space != task->process->space)
        page_root_load(task->process->space->root);
    current = task;
    task_set_bases(task->fs_base, task->gs_base);
}

void task_choose(void)
{
    timers_expire();
    if (current && !current->waiter.queue)
        return;
    while (!ready_queue.first) {
        if (input_wait(timers_time_left()))
            continue;
        if (!timers_are_set())
            run_end(STATUS_FAULT, "deadlocked: all of its threads wait, and nothing can wake them");
        timers_wait();
        timers_expire();
    }
    struct task *task = CONTAINER_OF(ready_queue.first, struct task, waiter);

    queue_leave(&task->waiter);
    timer_set(&task->timer, NEVER);
    if (task != current)
        switch_to(task);
}
