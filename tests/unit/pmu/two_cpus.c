#include "tests/unit/pmu/two_cpus.h"

struct mock cpus[2];
struct pmu_bank banks[2];

void open_cpu(unsigned cpu, const struct mock *model)
{
    struct pmu *pmu = mock_ready(mock_another_cpu(&cpus[cpu], model, cpu));

    assert_int_equal(pmu_bank_open(&banks[cpu], pmu), PMU_OK);
}

void open_two_cpus(const struct mock *model)
{
    open_cpu(0, model);
    open_cpu(1, model);
}

struct pmu_event *generic_event(enum pmu_generic generic, unsigned rings)
{
    static struct pmu_event event;

    pmu_event_generic(&cpus[0].pmu.caps, generic, rings, &event);
    return &event;
}

void start_counter(unsigned cpu, struct pmu_counter *counter, struct pmu_task *task,
                   enum pmu_generic generic, uint64_t period)
{
    const struct pmu_event *event = generic_event(generic, PMU_RING_ALL);

    assert_int_equal(pmu_counter_allocate(&banks[cpu], counter, task, event, period), PMU_OK);
    assert_int_equal(pmu_counter_start(&banks[cpu], counter), PMU_OK);
}

void run_on(unsigned cpu, uint64_t ticks)
{
    mock_tsc += ticks;
    mock_run(&cpus[cpu], ticks);
}

void run_task_on(unsigned cpu, struct pmu_task *task, uint64_t ticks)
{
    assert_int_equal(pmu_task_switch_in(&banks[cpu], task), PMU_OK);
    run_on(cpu, ticks);
    pmu_task_switch_out(&banks[cpu]);
}

struct pmu_counter_value value_of(unsigned cpu, struct pmu_counter *counter)
{
    struct pmu_counter_value value;

    assert_int_equal(pmu_counter_read_value(&banks[cpu], counter, &value), PMU_OK);
    return value;
}
