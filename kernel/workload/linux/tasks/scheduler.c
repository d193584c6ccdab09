#include "kernel/workload/linux/tasks/scheduler.h"

#include "arch/smp.h"
#include "kernel/probe/tally.h"
#include "kernel/workload/linux/files/input.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/run/ticks.h"
#include "kernel/workload/linux/tasks/process.h"

#define TASK_OF(place) CONTAINER_OF(place, struct task, waiter)

void scheduler_yield(void)
{
    timers_expire();
    input_look_again();
    if (ready_queue.first)
        queue_join(&ready_queue, &current->waiter);
}

/* SWAPGS has put the program's GS aside. */
void scheduler_load_bases(void)
{
    wrmsr(MSR_FS_BASE, current->fs_base);
    wrmsr(MSR_KERNEL_GS_BASE,
          this_thread->tally ? (uint64_t)this_thread->tally->page : current->gs_base);
}

void scheduler_forget(struct task *task)
{
    if (!task->running_on)
        return;
    cpus_recall(task->running_on);
    task->running_on->task = NULL;
}

static void put_aside(void)
{
    if (this_thread->tally)
        tally_switch(this_thread->tally, NULL);
    if (!current)
        return;
    cpu_save_vector_state(current->vector_state);
    current->running_on = NULL;
    current = NULL;
}

static void switch_to(struct task *task)
{
    if (!current || current->process->space != task->process->space)
        page_root_load(task->process->space->root);
    put_aside();
    cpu_load_vector_state(task->vector_state);
    task->home = task->running_on = this_thread;
    current = task;
    scheduler_load_bases();
    if (this_thread->tally)
        tally_switch(this_thread->tally, task->regions);
}

/* A task stays on one CPU, with its caches, unless it would have to wait there. */
static bool may_move(const struct task *task)
{
    return !task->is_pinned && !task->home->program.is_idle;
}

static struct task *find_ready_task(void)
{
    struct task *movable = NULL;

    for (struct waiter *each = ready_queue.first; each; each = each->next) {
        if (TASK_OF(each)->home == this_thread)
            return TASK_OF(each);
        if (!movable && may_move(TASK_OF(each)))
            movable = TASK_OF(each);
    }
    return movable;
}

void scheduler_wake_idle_cpus(void)
{
    struct thread *spare = this_thread->lead;
    unsigned left = 2 * cpus_count(); /* the queue may be long, and this runs at every call */

    if (cpus_count() == 1)
        return;
    for (struct waiter *each = ready_queue.first; each && left--; each = each->next) {
        const struct task *task = TASK_OF(each);

        while (spare && (!spare->program.is_idle || spare == this_thread))
            spare = spare->teammate;
        if (task->home->program.is_idle || (task->is_pinned && !task->home->program.is_ticking)) {
            smp_wake(task->home->cpu);
        } else if (spare && !task->is_pinned) {
            smp_wake(spare->cpu);
            spare = spare->teammate;
        }
    }
}

static bool is_another_cpu_busy(void)
{
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (each != this_thread && each->task)
            return true;
    return false;
}

/* While others work, time goes by as it does for us. */
static void wait_for_others(void)
{
    put_aside();
    scheduler_wake_idle_cpus();
    ticks_want(timers_are_set());
    /* The work clock moves only as the busy CPUs look at it. */
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (timers_are_set() && each->task && !each->program.is_ticking)
            smp_wake(each->cpu);
    cpus_idle();
    ticks_pass_time();
    input_look_again();
}

static void wait_for_time_or_input(void)
{
    if (input_wait(timers_time_left()))
        return;
    if (!timers_are_set())
        run_end(STATUS_FAULT, "deadlocked: all of its threads wait, and nothing can wake them");
    timers_wait();
}

void scheduler_choose(void)
{
    struct task *task;

    timers_expire();
    if (current && current->home != this_thread)
        queue_join(&ready_queue, &current->waiter);
    if (current && !current->waiter.queue)
        return;
    while (!(task = find_ready_task())) {
        if (ready_queue.first || is_another_cpu_busy())
            wait_for_others();
        else
            wait_for_time_or_input();
        timers_expire();
    }
    this_thread->program.is_idle = false;
    queue_leave(&task->waiter);
    timer_set(&task->timer, NEVER);
    if (task != current)
        switch_to(task);
}
