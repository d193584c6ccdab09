#include "kernel/workload/linux/tasks/task.h"

#include "arch/page_entry.h"
#include "arch/smp.h"
#include "arch/x86.h"
#include "kernel/probe/tally.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/pool.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/scheduler.h"

/* Those that wait only for a signal or a time. */
static struct queue sleeping_queue;

static unsigned task_count;
static int next_id;
static struct thread *next_home;

void tasks_reset(void)
{
    ready_queue = polling_queue = sleeping_queue = (struct queue){0};
    task_count = 0;
    next_id = FIRST_PROCESS_ID;
    next_home = this_thread->lead;
    current = NULL;
}

void task_move(struct task *task, struct thread *home)
{
    task->home = home;
    task_interrupt(task);
}

void task_interrupt(const struct task *task)
{
    if (task->running_on && task != current)
        smp_wake(task->running_on->cpu);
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
    task->is_pinned = task_count > 1 && current->is_pinned;
    task->home = task->is_pinned ? current->home : next_home;
    next_home = next_home->teammate ? next_home->teammate : this_thread->lead;
    task->faults = fault_log_next_task();
    if (this_thread->tally)
        task->regions = pool_take(tally_task_size(this_thread->tally));
    task->timer.expire = wake_at_deadline;
    task->vector_state = pool_take(cpu_vector_state_room());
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
    scheduler_forget(task);
    task_count--;
    pool_give_back(task->vector_state, cpu_vector_state_room());
    pool_give_back(task, sizeof(*task));
}

void task_set_bases(uint64_t fs_base, uint64_t gs_base)
{
    if (gs_base && this_thread->tally)
        run_end(STATUS_BAD_REQUEST, "uses GS, which is needed to count its regions");
    current->fs_base = fs_base;
    current->gs_base = gs_base;
    scheduler_load_bases();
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
