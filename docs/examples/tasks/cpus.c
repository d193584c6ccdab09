#include "cpus.h"

enum {
    APIC_ID = 0x20,
    APIC_EOI = 0xb0,
    APIC_COMMAND = 0x300,
    APIC_LVT_TIMER = 0x320,
    APIC_TIMER_COUNT = 0x380,
    APIC_TIMER_DIVIDE = 0x3e0,
    DIVIDE_BY_1 = 0xb,
    INIT_ALL_OTHERS = 0xc4500,
    STARTUP_ALL_OTHERS = 0xc4600,
    TICK_COUNTS = 4000000, /* 4 ms at QEMU's rate */

    VECTOR_NMI = 2,
    VECTOR_TIMER = 0x20,
    VECTOR_EXIT = 0x80,
    USER_CODE = 0x1b,
    USER_DATA = 0x23,
    KERNEL_DATA = 0x10,
    FIRST_TSS = 5,
    FLAGS_INTERRUPTS_ON = 0x202,

    TRAMPOLINE = 0x8000,
    STARTUP_WAIT_ROUNDS = 100000000,
    WORK_MEMORY = 16 << 20,
    DEBUG_EXIT_PORT = 0xf4,
};

/* In entry.S. */
extern uint64_t task_gdt[];
extern const char trampoline[], trampoline_end[], work[];
extern void (*volatile second_cpu_entry)(void);
void on_timer(void), on_exit(void), load_segments(uint32_t tss_selector);
enum trap enter_user(struct registers *registers, uint32_t *kernel_stack);

static struct tss {
    uint32_t link, esp0, ss0, unused[23];
} tss[CPUS];

static volatile bool second_cpu_is_up;

/* QEMU numbers its APICs from 0. */
unsigned cpu_index(void)
{
    return APIC(APIC_ID) >> 24;
}

void cpu_init(void (*on_nmi)(struct frame *frame))
{
    unsigned index = cpu_index();
    uint64_t base = (uint32_t)&tss[index];

    tss[index].ss0 = KERNEL_DATA;
    task_gdt[FIRST_TSS + index] = UINT64_C(0x89) << 40 | base << 16 | (sizeof *tss - 1);
    load_segments(8 * (FIRST_TSS + index));
    if (index == 0) {
        set_gate(VECTOR_NMI, on_nmi, 0);
        set_gate(VECTOR_TIMER, on_timer, 0);
        set_gate(VECTOR_EXIT, on_exit, 3);
        __asm__ volatile("outb %0, $0x21" : : "a"((uint8_t)0xff)); /* masks the old PIC */
    } else {
        second_cpu_is_up = true;
    }
    machine_init();
    APIC(APIC_TIMER_DIVIDE) = DIVIDE_BY_1;
    APIC(APIC_LVT_TIMER) = VECTOR_TIMER;
}

/* A real CPU would need pauses between the two commands, and a second start-up. */
bool start_second_cpu(void (*entry)(void))
{
    for (const char *byte = trampoline; byte != trampoline_end; byte++)
        ((volatile char *)TRAMPOLINE)[byte - trampoline] = *byte;
    second_cpu_entry = entry;
    APIC(APIC_COMMAND) = INIT_ALL_OTHERS;
    APIC(APIC_COMMAND) = STARTUP_ALL_OTHERS | TRAMPOLINE >> 12;
    for (unsigned i = 0; i < STARTUP_WAIT_ROUNDS && !second_cpu_is_up; i++)
        __asm__ volatile("pause");
    return second_cpu_is_up;
}

enum trap run_user(struct registers *registers)
{
    APIC(APIC_TIMER_COUNT) = TICK_COUNTS;
    enum trap trap = enter_user(registers, &tss[cpu_index()].esp0);
    if (trap == TRAP_TIMER)
        APIC(APIC_EOI) = 0;
    return trap;
}

void prepare_work(struct registers *registers, uint32_t rounds)
{
    registers->eip = (uint32_t)work;
    registers->ecx = rounds;
    registers->eax = (uint32_t)registers; /* Each task has its own random numbers. */
    registers->ebx = WORK_MEMORY;
    registers->cs = USER_CODE;
    registers->ss = USER_DATA;
    registers->eflags = FLAGS_INTERRUPTS_ON;
}

void lock(volatile bool *taken)
{
    while (__atomic_test_and_set(taken, __ATOMIC_ACQUIRE))
        __asm__ volatile("pause");
}

void unlock(volatile bool *taken)
{
    __atomic_clear(taken, __ATOMIC_RELEASE);
}

void panic(const char *what, const char *why)
{
    print(NULL, what);
    print(NULL, ": ");
    print(NULL, why);
    print(NULL, "\n");
    __asm__ volatile("outb %0, %1" : : "a"((uint8_t)1), "i"(DEBUG_EXIT_PORT));
    for (;;)
        __asm__ volatile("hlt");
}
