/*
 * Counts tasks that two CPUs preempt and hand to each other. First three tasks run together, each
 * with the seven default events, and one is also sampled. Then the first task's work runs seven
 * more times, with one event each time, which shows what the estimates should have been.
 */
#include "scheduler.h"

enum {
    TASKS = 3,
    ROUNDS = 600000, /* of the first task; each of the others has half as many more */
    PERIOD = 10000,
};

static struct pmu_bank *const bank = &cpus[0].bank;

static void print_line(const char *before, uint64_t number, const char *after)
{
    print(NULL, before);
    print_number(number);
    print(NULL, after);
}

/* No lock is needed here: no other CPU has the task before spawn() or after run_tasks(). */
static enum pmu_result start_counter(struct pmu_counter *counter, struct task *task,
                                     enum pmu_generic generic, uint64_t period)
{
    struct pmu_event event;

    pmu_event_generic(&cpus[0].pmu.caps, generic, PMU_RING_USER, &event);
    if (event.slots & PMU_CLOCK_SLOTS)
        event.rings = PMU_RING_ALL; /* A clock that stands in for ref-cycles has no filter. */
    enum pmu_result result = pmu_counter_allocate(bank, counter, &task->counters, &event, period);
    return result == PMU_OK ? pmu_counter_start(bank, counter) : result;
}

static void count_together(void)
{
    static struct task tasks[TASKS];
    static struct pmu_task_stat stats[TASKS];
    static struct pmu_counter sampled;
    struct task *last = &tasks[TASKS - 1];

    for (unsigned i = 0; i < TASKS; i++)
        CHECK(pmu_task_stat_start(bank, &stats[i], &tasks[i].counters, PMU_RING_USER,
                                  1 << PMU_INSTRUCTIONS));
    /* A CPU with two counters has none left for this. */
    enum pmu_result sampling = start_counter(&sampled, last, PMU_INSTRUCTIONS, PERIOD);
    for (unsigned i = 0; i < TASKS; i++)
        spawn(&tasks[i], ROUNDS + i * ROUNDS / 2);
    run_tasks();

    for (unsigned i = 0; i < TASKS; i++) {
        print_line("Task ", i, ", ");
        print_line("after ", tasks[i].migrations, " migrations:\n");
        CHECK(pmu_task_stat_end(bank, &stats[i]));
        pmu_task_stat_print(&stats[i], print, NULL);
    }
    if (sampling != PMU_OK) {
        print(NULL, "No samples: ");
        print(NULL, pmu_result_text(sampling));
        print(NULL, "\n");
        return;
    }
    struct pmu_counter_value value;
    CHECK(pmu_counter_read_value(bank, &sampled, &value));
    if (value.status == PMU_VALUE_INVALID)
        panic("samples", "their count is not valid");
    print_line("Its samples: ", last->samples, ", ");
    print_line("and ", sampled.skipped, " skipped, ");
    print_line("in ", value.count, " instructions outside the pauses\n");
}

static void count_alone(void)
{
    static struct task tasks[PMU_DEFAULT_EVENTS];
    static struct pmu_counter counters[PMU_DEFAULT_EVENTS];

    for (unsigned i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        CHECK(start_counter(&counters[i], &tasks[i], i, 0));
        spawn(&tasks[i], ROUNDS);
    }
    run_tasks();

    print(NULL, "Task 0's work, with each event alone:\n");
    for (unsigned i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        struct pmu_counter_value value;

        CHECK(pmu_counter_read_value(bank, &counters[i], &value));
        if (value.status != PMU_VALUE_EXACT)
            panic(pmu_generic_name(i), "its count is not exact");
        print_line("", value.count, " ");
        print(NULL, pmu_generic_name(i));
        print(NULL, "\n");
    }
}

int main(void)
{
    uint64_t cycles[CPUS];

    scheduler_start();
    count_together();
    count_alone();
    scheduler_stop(cycles);
    for (unsigned i = 0; i < CPUS; i++) {
        print_line("CPU ", i, ": ");
        print_line("", cycles[i], " cycles\n");
    }
    return 0;
}
