#include "kernel/workload/linux/spin_watch.h"

#include "arch/apic.h"
#include "arch/nap.h"
#include "kernel/log/log.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/tasks/task.h"

#define TICK_US 2000

#define GENERAL_REGISTERS 15
#define TICKS_PER_NOTE    5000

/*
 * How long a task may go without a system call while others wait, by how many of its registers have
 * changed meanwhile. A loop that only waits changes none, or one if it counts its turns.
 */
static const uint64_t patience_us[] = {10000, 1000000, 20000000};

static struct {
    const char *program;
    bool has_preempted, is_ticking;
    uint64_t ticks;

    /* Since the last system call. */
    uint64_t quiet_ticks;
    struct trap_frame first_seen;
    unsigned changed; /* a bit for each register */
} watch;

void spin_watch_clear(const char *program)
{
    watch = (typeof(watch)){.program = program};
}

static bool shares_time(void)
{
    return watch.has_preempted || clock_kind() == PROGRAM_CLOCK_REAL;
}

void spin_watch_start(void)
{
    watch.is_ticking = apic_present() && (run.is_rehearsal || shares_time());
    if (!watch.is_ticking)
        return;
    ticks_start(TICK_US);
    interrupts_enable();
}

void spin_watch_stop(void)
{
    if (!watch.is_ticking)
        return;
    ticks_stop();
    take_waiting_interrupts();
    watch.is_ticking = false;
}

void spin_watch_saw_progress(void)
{
    watch.quiet_ticks = 0;
}

static bool is_spinning(const struct trap_frame *registers)
{
    if (!watch.quiet_ticks++) {
        watch.first_seen = *registers;
        watch.changed = 0;
        return false;
    }
    unsigned changes = 0;

    for (unsigned i = 0; i < GENERAL_REGISTERS; i++) {
        watch.changed |=
            (((const uint64_t *)registers)[i] != ((const uint64_t *)&watch.first_seen)[i]) << i;
        changes += watch.changed >> i & 1;
    }
    uint64_t quiet_us = watch.quiet_ticks * TICK_US;

    return shares_time() || quiet_us >= patience_us[min_u64(changes, COUNT_OF(patience_us) - 1)];
}

bool spin_watch_saw_long_run(void)
{
    return watch.ticks >= TICKS_PER_NOTE;
}

static void note_progress(void)
{
    bool may_wait_for_time = run.read_clock && clock_kind() == PROGRAM_CLOCK_STEPS;

    if (run.is_rehearsal && ++watch.ticks % TICKS_PER_NOTE == 0)
        log_note("%s has been in its first, unmeasured run for %lu s%s", watch.program,
                 watch.ticks * TICK_US / 1000000,
                 may_wait_for_time
                     ? "; if it repeats its work until time has passed, give --clock work"
                     : "");
}

bool spin_watch_preempts(const struct trap_frame *registers)
{
    note_progress();
    if ((!ready_queue.first && !timers_are_set()) || !is_spinning(registers))
        return false;
    watch.has_preempted = run.was_preempted = true;
    clock_nudge(watch.quiet_ticks * TICK_US * 1000);
    task_yield();
    return true;
}
