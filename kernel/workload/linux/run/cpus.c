#include "kernel/workload/linux/run/cpus.h"

#include "arch/smp.h"
#include "arch/spinlock.h"
#include "kernel/workload/linux/run/run.h"

static struct {
    bool are_several;
    struct spinlock turn;
    bool is_over;
} cpus;

void cpus_begin_run(struct thread *lead)
{
    cpus = (typeof(cpus)){.are_several = lead->teammate};
    FOR_EACH_TEAMMATE (each, lead->teammate) {
        each->task = NULL;
        each->program.is_in_ring_3 = false;
        each->program.is_idle = true;
    }
    lead->program.is_idle = false;
}

void cpus_end_run(void)
{
    cpus.are_several = false;
}

bool cpus_enter(void)
{
    struct thread *thread = this_thread;

    if (!cpus.are_several)
        return true;
    bool must_wait = !spinlock_try(&cpus.turn);

    if (must_wait)
        page_root_load(NULL);
    thread->program.is_in_ring_3 = false;
    if (must_wait)
        spinlock_take(&cpus.turn);
    if (cpus.is_over) {
        page_root_load(NULL);
        spinlock_release(&cpus.turn);
        return false;
    }
    if (must_wait && thread->task)
        page_root_load(thread->program.root);
    return true;
}

/* An interrupt from another CPU must come in ring 3, or it would be taken for nothing. */
void cpus_leave(const struct page_root *root)
{
    struct thread *thread = this_thread;

    thread->program.root = root;
    if (!cpus.are_several)
        return;
    interrupts_disable();
    thread->program.is_in_ring_3 = root;
    spinlock_release(&cpus.turn);
}

void cpus_idle(void)
{
    page_root_load(NULL);
    this_thread->program.is_idle = true;
    cpus_leave(NULL);
    wait_for_interrupt();
    interrupts_enable();
    if (!cpus_enter())
        run_leave();
}

void cpus_recall(const struct thread *thread)
{
    if (thread == this_thread || !thread->program.is_in_ring_3)
        return;
    smp_wake(thread->cpu);
    while (thread->program.is_in_ring_3)
        spin_pause();
}

void cpus_recall_from(const struct page_root *root)
{
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (each->program.root == root)
            cpus_recall(each);
}

void cpus_forget(const struct page_root *root)
{
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (each->program.root == root)
            each->program.root = NULL;
}

void cpus_stop(void)
{
    if (!cpus.are_several)
        return;
    cpus.is_over = true;
    FOR_EACH_TEAMMATE (each, this_thread->lead)
        if (each != this_thread)
            smp_wake(each->cpu);
    spinlock_release(&cpus.turn);
}
