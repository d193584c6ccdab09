/* Counts the seven default events in a loop, then samples it every 10,000 instructions. */
#include "machine.h"

enum {
    VECTOR_NMI = 2
};

static struct pmu pmu;
static struct pmu_sampler sampler;
static uint32_t samples;

static void work(void *context)
{
    __asm__ volatile("mov $1000000, %%ecx; 1: dec %%ecx; jnz 1b" : : : "ecx");
}

__attribute__((interrupt)) static void on_nmi(struct frame *frame)
{
    if (pmu_overflow(&sampler) & PMU_COUNTER_SLOTS)
        samples++; /* a profiler would keep frame->ip */
}

static enum pmu_result sample(uint64_t period)
{
    struct pmu_event event;
    struct pmu_placement placement;
    struct pmu_pass pass;

    pmu_event_generic(&pmu.caps, PMU_INSTRUCTIONS, PMU_RING_ALL, &event);
    pmu_event_for_sampling(&pmu.caps, &event);
    if (!pmu_plan(&pmu.caps, &event, 1, &placement, &pass, 1))
        return PMU_ERROR_UNSUPPORTED;
    enum pmu_result result = pmu_sampler_arm(&sampler, &pmu, &pass, &event, &period);
    pmu_sampler_start(&sampler);
    work(NULL);
    pmu_sampler_stop(&sampler);
    return result;
}

int main(void)
{
    static struct pmu_stat stat;

    machine_init();
    set_gate(VECTOR_NMI, on_nmi, 0);
    if (pmu_probe(&pmu, &machine_ops, 0) != PMU_OK) {
        print(NULL, pmu_cause_text(&pmu));
        return 1;
    }
    bool worked = pmu_stat_run(&stat, &pmu, work, NULL) == PMU_OK && sample(10000) == PMU_OK;
    pmu_stat_print(&stat, print, NULL);
    print_number(samples);
    print(NULL, " samples\n");
    pmu_restore(&pmu);
    return !worked;
}
