/* Exercises the i386 library on the emulator, and prints `name value` lines for the test. */
#include "kernel.h"

enum {
    VECTOR_RETURN = 0x80,
    CR4_PCE = 1 << 8,
    SELECT_INSTRUCTIONS = 0x4300c0,
    OP_CALL = 0xe8,
    OP_RET = 0xc3,
    OP_PUSH_EBX = 0x53,
    OP_POP_EBX = 0x5b,
};

struct pmu pmu;
struct pmu_bank bank;
static uint8_t code[2 * PMU_WINDOW_CODE_SIZE];

void show(const char *name, uint64_t value)
{
    print(NULL, name);
    print(NULL, " ");
    print_number(value);
    print(NULL, "\n");
}

void expect_ok(enum pmu_result result)
{
    if (result != PMU_OK)
        show("error", result);
}

static void set_user_rdpmc(void *context, bool allowed)
{
    uint32_t cr4;
    __asm__ volatile("mov %%cr4, %0" : "=r"(cr4));
    __asm__ volatile("mov %0, %%cr4" : : "r"(allowed ? cr4 | CR4_PCE : cr4 & ~CR4_PCE));
}

__attribute__((interrupt)) static void on_nmi(struct frame *frame)
{
    pmu_bank_interrupt(&bank);
}

void start_counter(struct pmu_counter *counter, struct pmu_task *task, uint64_t period)
{
    struct pmu_event event;

    pmu_event_generic(&pmu.caps, PMU_INSTRUCTIONS, PMU_RING_USER, &event);
    expect_ok(pmu_counter_allocate(&bank, counter, task, &event, period));
    expect_ok(pmu_counter_start(&bank, counter));
}

uint32_t run_task(struct pmu_task *task, void (*function)(void), uint32_t argument)
{
    expect_ok(pmu_task_switch_in(&bank, task));
    uint32_t result = user_run(function, argument);
    pmu_task_switch_out(&bank);
    return result;
}

static void switch_tasks(void)
{
    static struct pmu_task granted = {.user_rdpmc = true}, denied;
    static struct pmu_counter first, second, sampled;

    expect_ok(pmu_bank_open(&bank, &pmu));
    start_counter(&first, &granted, 0);
    start_counter(&second, &denied, 0);
    start_counter(&sampled, &denied, 10000);
    for (unsigned turn = 0; turn < 10; turn++) {
        run_task(&granted, user_loop, 1000);
        run_task(&denied, user_loop, 7300);
    }
    show("first-task", pmu_counter_read(&bank, &first));
    show("second-task", pmu_counter_read(&bank, &second));
    show("overflows", sampled.overflows);
    show("skipped", sampled.skipped);
    show("left", pmu_counter_read(&bank, &sampled));
    show("rdpmc-granted", run_task(&granted, user_rdpmc, pmu_rdpmc_index(first.slot)));
    show("rdpmc-switched-out", user_run(user_rdpmc, pmu_rdpmc_index(first.slot)));
    show("rdpmc-denied", run_task(&denied, user_rdpmc, pmu_rdpmc_index(second.slot)));
    pmu_bank_close(&bank);
}

/* push ebx; START; call 1f; STOP; pop ebx; ret; 1: ret */
static void run_window(const struct pmu_pass *pass, struct pmu_window *window)
{
    code[0] = OP_PUSH_EBX;
    uint8_t *call = code + 1 + pmu_emit_start(&pmu, pass, window, code + 1, PMU_WINDOW_CODE_SIZE);
    uint32_t length = pmu_emit_stop(&pmu, pass, window, call + 5, PMU_WINDOW_CODE_SIZE);
    call[0] = OP_CALL;
    *(uint32_t *)(call + 1) = length + 2;
    call[5 + length] = OP_POP_EBX;
    call[6 + length] = call[7 + length] = OP_RET;
    ((void (*)(void))code)();
}

static uint64_t reader_cost(uint32_t slots, unsigned flags, unsigned slot)
{
    static uint64_t before[PMU_MAX_COUNTERS], after[PMU_MAX_COUNTERS];
    unsigned index = pmu_reader_index(slots, slot);

    pmu_emit_reader(&pmu.caps, slots, flags, code, sizeof code);
    __asm__ volatile("push %1; push %0; call %P2; pop %%eax; call %P2; pop %%eax"
                     :
                     : "i"(before), "i"(after), "i"(code)
                     : "eax", "ecx", "edx", "memory");
    if (flags & PMU_READER_LOW_HALF)
        return ((uint32_t *)after)[index] - ((uint32_t *)before)[index];
    pmu_reader_deltas(&pmu.caps, slots, before, after, after);
    return after[index];
}

static void measure_costs(void)
{
    struct pmu_event event;
    struct pmu_placement placement;
    struct pmu_pass pass;
    struct pmu_window window;
    struct pmu_counts counts;
    struct pmu_gate gate;

    pmu_event_generic(&pmu.caps, PMU_INSTRUCTIONS, PMU_RING_ALL, &event);
    pmu_plan(&pmu.caps, &event, 1, &placement, &pass, 1);
    expect_ok(pmu_program(&pmu, &pass));
    run_window(&pass, &window);
    expect_ok(pmu_read(&pmu, &pass, &window, &counts));
    show("window", counts.value[placement.slot]);

    if (pmu_gate_for(&pmu, &pass, &gate)) {
        expect_ok(pmu_program(&pmu, &pass));
        PMU_GATE_OPEN(gate);
        PMU_GATE_SHUT(gate);
        expect_ok(pmu_read(&pmu, &pass, NULL, &counts));
        show("inline-pair", counts.value[placement.slot]);
    }

    expect_ok(pmu_program(&pmu, &pass));
    pmu_start(&pmu, &pass, &window);
    show("counters", pmu_slot_count(pmu.caps.usable & PMU_COUNTER_SLOTS));
    show("reader", reader_cost(pmu.caps.usable, 0, placement.slot));
    show("reader-low", reader_cost(pmu.caps.usable, PMU_READER_LOW_HALF, placement.slot));
    show("reader-fenced", reader_cost(pmu.caps.usable, PMU_READER_FENCED, placement.slot));
    pmu_disable(&pmu);
}

static void count_in_four_calls(void)
{
    static struct pmu_stat stat;

    expect_ok(pmu_stat_create(&stat, &pmu));
    enum pmu_result started = pmu_stat_start(&stat);
    __asm__ volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" : : : "ecx");
    expect_ok(pmu_stat_end(&stat));
    expect_ok(started);
    show("stat", stat.value[PMU_INSTRUCTIONS]);
}

/* The probe takes a running counter for firmware's and leaves it on, so it can time the probe. */
static void measure_probe(void)
{
    uint32_t counter = pmu_counter_msr(&pmu.caps, 0);
    uint64_t count;

    machine_ops.write_msr(NULL, counter, 0);
    machine_ops.write_msr(NULL, pmu_select_msr(&pmu.caps, 0), SELECT_INSTRUCTIONS);
    expect_ok(pmu_probe(&pmu, &machine_ops, 0));
    machine_ops.read_msr(NULL, counter, &count);
    show("probe", count);
    show("firmware", pmu.firmware);
}

int main(void)
{
    struct pmu_ops ops = machine_ops;

    machine_init();
    user_init();
    set_gate(VECTOR_NMI, on_nmi, 0);
    set_gate(VECTOR_RETURN, user_return, 3);
    ops.set_user_rdpmc = set_user_rdpmc;
    expect_ok(pmu_probe(&pmu, &ops, 0));
    switch_tasks();
    meet_interrupts();
    measure_costs();
    count_in_four_calls();
    pmu_restore(&pmu);
    measure_probe();
    return 0;
}
