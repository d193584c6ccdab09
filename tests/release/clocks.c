/*
 * Reads clocks as release 0.1.0's counter.h allows: "A clock runs regardless" of a start, and a
 * read gives "its own value". It is a host program, with just enough of a K8 for the probe to pass.
 */
#include <pmu/pmu.h>

#include <stdio.h>
#include <x86intrin.h>

#define MSR_MPERF    0xe7u
#define MSR_SELECT_0 0xc0010000u
#define ENABLE       (1u << 22)

static bool has_mperf;
static uint64_t registers[8]; /* four selects, then their counters */
static struct pmu pmu;
static struct pmu_bank bank;

static void cpuid(void *context, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *result)
{
    (void)context, (void)subleaf;
    *result = (struct pmu_cpuid){0};
    if (leaf == 0) /* "AuthenticAMD" */
        *result = (struct pmu_cpuid){6, 0x68747541, 0x444d4163, 0x69746e65};
    else if (leaf == 1)
        result->eax = 0x20ff2;
    else if (leaf == 6)
        result->ecx = has_mperf;
}

/* MPERF and APERF follow the TSC, and an enabled counter sees the probe's loop at each read. */
static bool read_msr(void *context, uint32_t msr, uint64_t *value)
{
    uint32_t index = msr - MSR_SELECT_0;

    (void)context;
    if (index >= 4 && index < 8 && registers[index - 4] & ENABLE)
        registers[index] += 4000;
    *value = index < 8 ? registers[index] : __rdtsc();
    return index < 8 || msr == MSR_MPERF || msr == MSR_MPERF + 1;
}

static bool write_msr(void *context, uint32_t msr, uint64_t value)
{
    uint32_t index = msr - MSR_SELECT_0;

    (void)context;
    if (index < 8)
        registers[index] = value;
    return index < 8;
}

static bool open_bank(void)
{
    static const struct pmu_ops ops = {sizeof ops, NULL, cpuid, read_msr, write_msr, NULL, NULL};

    return pmu_probe(&pmu, &ops, 0) == PMU_OK && pmu_bank_open(&bank, &pmu) == PMU_OK;
}

static bool reads_raw(struct pmu_counter *counter)
{
    uint64_t before = __rdtsc();
    uint64_t value = pmu_counter_read(&bank, counter);

    return before <= value && value <= __rdtsc();
}

static void try(const char *name, struct pmu_task *task, struct pmu_event *event, unsigned slot)
{
    struct pmu_counter counter;
    bool is_raw = pmu_counter_allocate(&bank, &counter, task, event, 0) == PMU_OK &&
                  counter.slot == slot && reads_raw(&counter) &&
                  pmu_counter_start(&bank, &counter) == PMU_OK && reads_raw(&counter);

    pmu_counter_release(&bank, &counter);
    printf("%s: %s\n", name, is_raw ? "raw" : "not raw");
}

int main(void)
{
    struct pmu_task task = {0};
    struct pmu_event event;

    if (!open_bank())
        return 1;
    pmu_event_tsc(&event);
    try("CPU's TSC", NULL, &event, PMU_SLOT_TSC);
    try("task's TSC", &task, &event, PMU_SLOT_TSC);
    pmu_event_generic(&pmu.caps, PMU_REF_CYCLES, PMU_RING_ALL, &event);
    try("CPU's ref-cycles by the TSC", NULL, &event, PMU_SLOT_TSC);

    has_mperf = true;
    if (!open_bank())
        return 1;
    pmu_event_generic(&pmu.caps, PMU_REF_CYCLES, PMU_RING_ALL, &event);
    try("CPU's ref-cycles by MPERF", NULL, &event, PMU_SLOT_MPERF);
    return 0;
}
