#include "kernel/workload/linux/spin_watch.h"

#include "kernel/log/log.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/run/run.h"
#include "kernel/workload/linux/run/ticks.h"
#include "kernel/workload/linux/tasks/scheduler.h"
#include "kernel/workload/linux/tasks/task.h"
#include "lib/libc.h"

#define GENERAL_REGISTERS 15
#define STACK_WORDS       32
#define WATCHED_WORDS     (GENERAL_REGISTERS + STACK_WORDS)
#define TICKS_PER_NOTE    5000

#define CALLS_PER_TURN      64
#define CALLS_PER_LONG_TURN 257

/* How long a task may go without a system call while others wait. A loop that only waits changes
 * nothing in its registers and around its stack pointer, or one word if it counts its turns. */
#define PATIENCE_WITH_WAITING_US 1000000
#define PATIENCE_WITH_WORK_US    20000000

static struct {
    const char *program;
    bool has_cut_a_turn, has_long_turns, has_preempted;
    uint64_t ticks;

    /* Since the last system call. */
    uint64_t quiet_ticks;
    uint64_t first_seen[WATCHED_WORDS];
    uint64_t changed; /* a bit for each */
} watch;

void spin_watch_clear(const char *program)
{
    watch = (typeof(watch)){.program = program};
}

static bool shares_time(void)
{
    return watch.has_preempted || clock_kind() == PROGRAM_CLOCK_REAL;
}

bool spin_watch_needs_ticks(void)
{
    return run.is_rehearsal || (shares_time() && cpus_count() == 1);
}

void spin_watch_saw_progress(void)
{
    watch.quiet_ticks = 0;
}

bool spin_watch_ends_turn(uint64_t calls)
{
    if (calls % (watch.has_long_turns ? CALLS_PER_LONG_TURN : CALLS_PER_TURN))
        return false;
    watch.has_cut_a_turn |= ready_queue.first != NULL;
    return true;
}

/* It maps no page, which would change the course of the run. */
static void look_at(const struct trap_frame *registers, uint64_t *words)
{
    uint64_t address =
        align_down(registers->at.rsp, sizeof(*words)) - STACK_WORDS / 2 * sizeof(*words);

    memcpy(words, registers, GENERAL_REGISTERS * sizeof(*words));
    for (unsigned i = GENERAL_REGISTERS; i < WATCHED_WORDS; i++, address += sizeof(*words))
        words[i] = address < LOWER_HALF_END && paging_query(address, NULL, NULL)
                       ? *(const uint64_t *)address
                       : 0;
}

static bool is_spinning(const struct trap_frame *registers)
{
    uint64_t words[WATCHED_WORDS];
    unsigned changes = 0;

    look_at(registers, words);
    if (!watch.quiet_ticks++) {
        memcpy(watch.first_seen, words, sizeof(words));
        watch.changed = 0;
        return false;
    }
    for (unsigned i = 0; i < WATCHED_WORDS; i++) {
        watch.changed |= (uint64_t)(words[i] != watch.first_seen[i]) << i;
        changes += watch.changed >> i & 1;
    }
    /* With nobody else to run, a change may well be work, which the timer is there to limit. */
    bool may_be_work = changes > (ready_queue.first ? 1 : 0);

    return shares_time() || watch.quiet_ticks * TICK_US >=
                                (may_be_work ? PATIENCE_WITH_WORK_US : PATIENCE_WITH_WAITING_US);
}

bool spin_watch_saw_long_run(void)
{
    return watch.ticks >= TICKS_PER_NOTE;
}

static void note_progress(void)
{
    bool may_wait_for_time = run.read_clock && clock_kind() == PROGRAM_CLOCK_STEPS;

    if (run.is_rehearsal && !this_thread->index && ++watch.ticks % TICKS_PER_NOTE == 0)
        log_note("%s has been in its first run for %lu s%s", watch.program,
                 watch.ticks * TICK_US / 1000000,
                 may_wait_for_time
                     ? "; if it repeats its work until time has passed, give --clock work"
                     : "");
}

bool spin_watch_preempts(const struct trap_frame *registers)
{
    note_progress();
    /* Several CPUs have no one order to keep. */
    if (cpus_count() > 1) {
        ticks_pass_time();
        scheduler_yield();
        return current->waiter.queue;
    }
    if ((!ready_queue.first && !timers_are_set()) || !is_spinning(registers))
        return false;
    uint64_t quiet_ns = watch.quiet_ticks * TICK_US * 1000;

    if (!ready_queue.first &&
        timers_time_left() > (clock_kind() == PROGRAM_CLOCK_STEPS ? quiet_ns : 0))
        return false;
    if (run.is_rehearsal && watch.has_cut_a_turn && !watch.has_long_turns && !shares_time()) {
        watch.has_long_turns = run.needs_longer_turns = true;
        run_end(STATUS_OK, "is to start again");
    }
    watch.has_preempted = run.was_preempted = true;
    clock_nudge(quiet_ns);
    scheduler_yield();
    return true;
}
