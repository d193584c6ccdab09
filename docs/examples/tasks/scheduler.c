#include "scheduler.h"

enum {
    TICKS_A_SLICE = 3
};

struct cpu cpus[CPUS];

static volatile bool queue_lock;
static struct task *queue, **queue_end = &queue;
static volatile unsigned living_tasks, open_banks;
static volatile bool stopping;

void check(enum pmu_result result, const char *caller)
{
    if (result != PMU_OK)
        panic(caller, pmu_result_text(result));
}

/* The NMI can come in the middle of any call of the library, so it takes no lock. */
__attribute__((interrupt)) static void on_nmi(struct frame *frame)
{
    struct cpu *cpu = &cpus[cpu_index()];
    uint32_t slots = pmu_bank_interrupt(&cpu->bank);

    if (slots == PMU_PMI_NOT_OURS)
        panic("NMI", "it is not the counters'");
    PMU_FOR_EACH_SLOT (slot, slots & PMU_COUNTER_SLOTS) {
        struct task *task = cpu->current;

        if (task->buffered < BUFFER_SAMPLES)
            task->buffer[task->buffered++] = frame->ip;
        if (task->buffered == BUFFER_SAMPLES) {
            task->paused = cpu->bank.loaded[slot];
            CHECK(pmu_counter_pause(&cpu->bank, task->paused));
        }
    }
}

/* The handler leaves a full buffer alone. A profiler would copy the addresses out. */
static void drain_full_buffer(struct cpu *cpu, struct task *task)
{
    struct pmu_counter *counter = task->paused;

    if (!counter)
        return;
    task->samples += task->buffered;
    task->buffered = 0;
    task->paused = NULL;
    CHECK(pmu_counter_start(&cpu->bank, counter));
}

static void enqueue(struct task *task)
{
    lock(&queue_lock);
    task->next = NULL;
    *queue_end = task;
    queue_end = &task->next;
    unlock(&queue_lock);
}

static struct task *dequeue(void)
{
    lock(&queue_lock);
    struct task *task = queue;
    if (task)
        queue = task->next;
    if (!queue)
        queue_end = &queue;
    unlock(&queue_lock);
    return task;
}

/* Returns whether the task has exited. */
static bool run_slice(struct cpu *cpu, struct task *task)
{
    cpu->current = task;
    lock(&task->lock);
    CHECK(pmu_task_switch_in(&cpu->bank, &task->counters));
    unlock(&task->lock);

    enum trap trap = run_user(&task->registers);
    for (unsigned tick = 1; tick < TICKS_A_SLICE && trap == TRAP_TIMER; tick++) {
        lock(&task->lock);
        CHECK(pmu_task_rotate(&cpu->bank));
        drain_full_buffer(cpu, task);
        unlock(&task->lock);
        trap = run_user(&task->registers);
    }

    lock(&task->lock);
    if (trap == TRAP_EXIT)
        CHECK(pmu_task_exit(&cpu->bank, &task->counters));
    else
        pmu_task_switch_out(&cpu->bank);
    unlock(&task->lock);
    cpu->current = NULL;
    return trap == TRAP_EXIT;
}

static void schedule(void)
{
    unsigned index = cpu_index();
    struct task *task = dequeue();

    if (!task) {
        __asm__ volatile("pause");
        return;
    }
    task->migrations += task->cpu != index;
    task->cpu = index;
    if (run_slice(&cpus[index], task)) {
        task->samples += task->buffered;
        __atomic_fetch_sub(&living_tasks, 1, __ATOMIC_RELEASE);
    } else {
        enqueue(task);
    }
}

void spawn(struct task *task, uint32_t rounds)
{
    prepare_work(&task->registers, rounds);
    __atomic_fetch_add(&living_tasks, 1, __ATOMIC_RELAXED);
    enqueue(task);
}

void run_tasks(void)
{
    while (__atomic_load_n(&living_tasks, __ATOMIC_ACQUIRE))
        schedule();
}

/* The two CPUs' own counters go to different slots, so a task's must move as it migrates. */
static void open_bank(void)
{
    struct cpu *cpu = &cpus[cpu_index()];
    struct pmu_event event;

    cpu_init(on_nmi);
    if (pmu_probe(&cpu->pmu, &machine_ops, 0) != PMU_OK)
        panic("pmu_probe", pmu_cause_text(&cpu->pmu));
    CHECK(pmu_bank_open(&cpu->bank, &cpu->pmu));
    pmu_event_generic(&cpu->pmu.caps, PMU_CYCLES, PMU_RING_ALL, &event);
    pmu_event_restrict(&event, ~PMU_SLOT_BIT(cpu_index()));
    CHECK(pmu_counter_allocate(&cpu->bank, &cpu->cycles, NULL, &event, 0));
    CHECK(pmu_counter_start(&cpu->bank, &cpu->cycles));
    __atomic_fetch_add(&open_banks, 1, __ATOMIC_RELEASE);
}

static void close_bank(void)
{
    struct cpu *cpu = &cpus[cpu_index()];

    CHECK(pmu_counter_release_checked(&cpu->bank, &cpu->cycles));
    pmu_bank_close(&cpu->bank);
    pmu_restore(&cpu->pmu);
    __atomic_fetch_sub(&open_banks, 1, __ATOMIC_RELEASE);
}

static void wait_for_banks(unsigned count)
{
    while (__atomic_load_n(&open_banks, __ATOMIC_ACQUIRE) != count)
        __asm__ volatile("pause");
}

static void second_cpu(void)
{
    open_bank();
    while (!stopping)
        schedule();
    close_bank();
}

void scheduler_start(void)
{
    open_bank();
    if (!start_second_cpu(second_cpu))
        panic("start_second_cpu", "this kernel needs two CPUs: give QEMU -smp 2");
    wait_for_banks(CPUS);
}

/* Once it is released, a CPU's own counter can be read anywhere. */
void scheduler_stop(uint64_t cycles[CPUS])
{
    stopping = true;
    close_bank();
    wait_for_banks(0);
    for (unsigned i = 0; i < CPUS; i++)
        cycles[i] = pmu_counter_read(&cpus[0].bank, &cpus[i].cycles);
}
