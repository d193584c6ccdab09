/* Interrupts that arrive in the middle of the library's calls, or after them. */
#include "kernel.h"

enum {
    SWEEP_PERIOD = 2000,
    SWEEP_TURNS = 800,
    PAUSED_PERIOD = 1009,
};

static uint32_t pauses;

/* With late interrupts, the shrinking turns move their arrival through all of the two switches. */
static void switch_under_interrupts(void)
{
    static struct pmu_task task, other;
    static struct pmu_counter sampled, counted;

    expect_ok(pmu_bank_open(&bank, &pmu));
    start_counter(&sampled, &task, SWEEP_PERIOD);
    start_counter(&counted, &task, 0);
    for (uint32_t extra = SWEEP_TURNS; extra > 0; extra--) {
        expect_ok(pmu_counter_write(&bank, &sampled, SWEEP_PERIOD));
        run_task(&task, user_loop, SWEEP_PERIOD + extra);
        run_task(&other, user_loop, SWEEP_PERIOD / 2);
    }
    show("sweep-late", bank.sampler.late);
    show("sweep-not-ours", bank.sampler.not_ours);
    show("sweep-periods", sampled.overflows + sampled.skipped);
    show("sweep-count", pmu_counter_read(&bank, &counted));
    pmu_bank_close(&bank);
}

/* The handler's own instructions count too, so a second counter tells how many there were. */
static void sample_all_rings(const char *count, const char *periods, uint64_t period)
{
    struct pmu_counter counted, sampled;
    struct pmu_event event;

    pmu_event_generic(&pmu.caps, PMU_INSTRUCTIONS, PMU_RING_ALL, &event);
    expect_ok(pmu_bank_open(&bank, &pmu));
    expect_ok(pmu_counter_allocate(&bank, &counted, NULL, &event, 0));
    expect_ok(pmu_counter_allocate(&bank, &sampled, NULL, &event, period));
    expect_ok(pmu_counter_start(&bank, &counted));
    expect_ok(pmu_counter_start(&bank, &sampled));
    user_run(user_loop, 300000);
    pmu_counter_stop(&bank, &sampled);
    pmu_bank_close(&bank);
    show(count, pmu_counter_read(&bank, &counted));
    show(periods, sampled.overflows + sampled.skipped);
}

__attribute__((interrupt)) static void pause_on_nmi(struct frame *frame)
{
    PMU_FOR_EACH_SLOT (slot, pmu_bank_interrupt(&bank) & PMU_COUNTER_SLOTS) {
        expect_ok(pmu_counter_pause(&bank, bank.loaded[slot]));
        pauses++;
    }
}

/* The task does little but call the library, and in all rings, so that is where it overflows. */
static void pause_inside_calls(void)
{
    static struct pmu_task task;
    static struct pmu_task_stat stat;
    struct pmu_counter_value value;
    struct pmu_counter sampled;
    struct pmu_event event;
    uint32_t ran_on = 0;

    pmu_event_generic(&pmu.caps, PMU_INSTRUCTIONS, PMU_RING_ALL, &event);
    expect_ok(pmu_bank_open(&bank, &pmu));
    expect_ok(pmu_counter_allocate(&bank, &sampled, &task, &event, PAUSED_PERIOD));
    expect_ok(pmu_task_stat_start(&bank, &stat, &task, PMU_RING_USER, 0));
    for (uint32_t turn = 1; turn <= SWEEP_TURNS / 2; turn++) {
        expect_ok(pmu_task_switch_in(&bank, &task));
        expect_ok(pmu_counter_start(&bank, &sampled));
        user_run(user_loop, turn);
        expect_ok(pmu_task_rotate(&bank));
        ran_on += sampled.paused && bank.loaded[sampled.slot] == &sampled;
        pmu_task_switch_out(&bank);
    }
    expect_ok(pmu_task_exit(&bank, &task));
    expect_ok(pmu_counter_read_value(&bank, &sampled, &value));
    pmu_bank_close(&bank);
    user_run(user_loop, SWEEP_PERIOD);
    show("pauses", pauses);
    show("paused-but-loaded", ran_on);
    show("paused-overflows", sampled.overflows);
    show("paused-skipped", sampled.skipped);
    show("paused-count", value.count);
    show("paused-not-ours", bank.sampler.not_ours);
}

void meet_interrupts(void)
{
    switch_under_interrupts();
    sample_all_rings("count-at-5000", "periods-of-5000", 5000);
    sample_all_rings("count-at-300", "periods-of-300", 300);
    set_gate(VECTOR_NMI, pause_on_nmi, 0);
    pause_inside_calls();
}
