/*
 * The library's side of `make bench PARTS=switch`: a kernel that switches between two tasks, each
 * with a counter of cycles and one of branches, and prints what one switch out and in costs.
 */
#include "docs/examples/embed/machine.h"

enum {
    SWITCHES = 1000
};

static struct pmu pmu;
static struct pmu_bank bank;
static struct pmu_task tasks[2];
static uint32_t accesses;
static bool failed;

static bool counted_read(void *context, uint32_t msr, uint64_t *value)
{
    accesses++;
    return machine_ops.read_msr(context, msr, value);
}

static bool counted_write(void *context, uint32_t msr, uint64_t value)
{
    accesses++;
    return machine_ops.write_msr(context, msr, value);
}

static void start(struct pmu_counter *counter, struct pmu_task *task, enum pmu_generic generic)
{
    struct pmu_event event;

    pmu_event_generic(&pmu.caps, generic, task ? PMU_RING_USER : PMU_RING_ALL, &event);
    failed |= pmu_counter_allocate(&bank, counter, task, &event, 0) != PMU_OK ||
              pmu_counter_start(&bank, counter) != PMU_OK;
}

/* Returns the instructions of all the switches, by a counter of the whole CPU. */
static uint32_t switch_tasks(const struct pmu_ops *ops)
{
    static struct pmu_counter instructions, counters[2][2];

    failed |= pmu_probe(&pmu, ops, 0) != PMU_OK || pmu_bank_open(&bank, &pmu) != PMU_OK;
    start(&instructions, NULL, PMU_INSTRUCTIONS);
    for (unsigned i = 0; i < 2; i++) {
        start(&counters[i][0], &tasks[i], PMU_CYCLES);
        start(&counters[i][1], &tasks[i], PMU_BRANCHES);
    }
    failed |= pmu_task_switch_in(&bank, &tasks[1]) != PMU_OK;

    uint64_t before = pmu_counter_read(&bank, &instructions);
    accesses = 0;
    for (unsigned i = 0; i < SWITCHES; i++) {
        pmu_task_switch_out(&bank);
        failed |= pmu_task_switch_in(&bank, &tasks[i % 2]) != PMU_OK;
    }
    uint32_t made = accesses;
    uint64_t after = pmu_counter_read(&bank, &instructions);

    for (unsigned i = 0; i < 2; i++)
        failed |= pmu_task_exit(&bank, &tasks[i]) != PMU_OK;
    pmu_bank_close(&bank);
    pmu_restore(&pmu);
    accesses = made;
    return (uint32_t)(after - before);
}

int main(void)
{
    struct pmu_ops counting_ops = machine_ops;

    machine_init();
    print_number(switch_tasks(&machine_ops) / SWITCHES);
    print(NULL, " instructions\n");

    counting_ops.read_msr = counted_read;
    counting_ops.write_msr = counted_write;
    switch_tasks(&counting_ops);
    print_number(accesses / SWITCHES);
    print(NULL, " accesses\n");
    return failed;
}
