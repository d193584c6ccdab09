#include "arch/traps.h"

#include "arch/apic.h"
#include "arch/breakpoints.h"
#include "arch/guard.h"
#include "arch/x86.h"

#define GATE_INTERRUPT 0x8e
#define GATE_FROM_USER 0x60
#define STUB_SIZE      16

struct PACKED gate {
    uint16_t offset_low, selector;
    uint8_t stack, attributes;
    uint16_t offset_middle;
    uint32_t offset_high, reserved;
};

extern const char trap_stubs[], lean_nmi_entry[], fast_pmi_entry[], fast_breakpoint_entry[];
void trap_dispatch(struct trap_frame *frame);

static _Alignas(16) struct gate idt[256];
static void (*crash)(const struct fault *fault);
static bool (*nmi_handler)(struct trap_frame *frame);

static const char *const exception_names[VECTOR_FIRST_INTERRUPT] = {
    [0] = "divide error",
    [1] = "debug exception",
    [2] = "non-maskable interrupt",
    [3] = "breakpoint",
    [4] = "overflow",
    [5] = "bound range exceeded",
    [6] = "invalid opcode",
    [7] = "device not available",
    [8] = "double fault",
    [10] = "invalid TSS",
    [11] = "segment not present",
    [12] = "stack-segment fault",
    [13] = "general protection fault",
    [14] = "page fault",
    [16] = "x87 floating-point error",
    [17] = "alignment check",
    [18] = "machine check",
    [19] = "SIMD floating-point exception",
    [21] = "control protection exception",
};

const char *trap_name(uint64_t vector)
{
    if (vector >= VECTOR_FIRST_INTERRUPT)
        return "interrupt";
    return exception_names[vector] ? exception_names[vector] : "reserved exception";
}

static enum interrupt_stack stack_for(unsigned vector)
{
    if (vector == VECTOR_NMI)
        return STACK_NMI;
    if (vector == VECTOR_DOUBLE_FAULT || vector == VECTOR_MACHINE_CHECK)
        return STACK_ABORT;
    return vector < VECTOR_FIRST_INTERRUPT ? STACK_EXCEPTION : STACK_INTERRUPT;
}

static void set_gate(unsigned vector, const char *entry)
{
    uint64_t address = (uint64_t)entry;

    idt[vector] = (struct gate){
        .offset_low = address,
        .offset_middle = address >> 16,
        .offset_high = address >> 32,
        .selector = SELECTOR_KERNEL_CODE,
        .stack = stack_for(vector) + 1,
        .attributes = GATE_INTERRUPT | (vector == VECTOR_BREAKPOINT ? GATE_FROM_USER : 0),
    };
}

void traps_fill_gates(void)
{
    for (unsigned vector = 0; vector < COUNT_OF(idt); vector++)
        set_gate(vector, trap_stubs + vector * STUB_SIZE);
    set_gate(VECTOR_NMI, lean_nmi_entry);
    set_gate(VECTOR_PMI, fast_pmi_entry);
    set_gate(VECTOR_BREAKPOINT, fast_breakpoint_entry);
}

void traps_init(void (*on_crash)(const struct fault *fault))
{
    crash = on_crash;
    traps_fill_gates();
}

static bool decline(void *context, const struct interrupt_frame *frame, uint64_t rbp)
{
    (void)context, (void)frame, (void)rbp;
    return false;
}

static LEAN bool decline_leanly(void *context)
{
    (void)context;
    return false;
}

/* An NMI may come between any two of these stores, so a handler never sees another's context. */
static void install(struct cpu *cpu, enum interrupt_stack stack, fast_handler *handler,
                    void *context)
{
    __atomic_store_n(&cpu->stacks[stack].lean, decline_leanly, __ATOMIC_RELEASE);
    __atomic_store_n(&cpu->stacks[stack].handler, decline, __ATOMIC_RELEASE);
    __atomic_store_n(&cpu->stacks[stack].context, context, __ATOMIC_RELEASE);
    __atomic_store_n(&cpu->stacks[stack].handler, handler ? handler : decline, __ATOMIC_RELEASE);
}

void traps_load(struct cpu *cpu)
{
    struct descriptor_pointer pointer = {sizeof(idt) - 1, (uint64_t)idt};

    install(cpu, STACK_EXCEPTION, NULL, NULL);
    install(cpu, STACK_NMI, NULL, NULL);
    install(cpu, STACK_INTERRUPT, NULL, NULL);
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

bool traps_are_loaded(void)
{
    struct descriptor_pointer pointer;

    __asm__ volatile("sidt %0" : "=m"(pointer));
    return pointer.base == (uint64_t)idt && pointer.limit == sizeof(idt) - 1;
}

void traps_set_fast_handler(enum vector vector, fast_handler *handler, void *context)
{
    install(cpu_current(), stack_for(vector), handler, context);
}

void traps_set_lean_nmi_handler(lean_handler *handler)
{
    __atomic_store_n(&cpu_current()->stacks[STACK_NMI].lean, handler ? handler : decline_leanly,
                     __ATOMIC_RELEASE);
}

/* arch/trap_entry.asm has the entries of the NMI and the PMI between these two. */
bool traps_is_fast_entry(uint64_t address)
{
    return address >= (uint64_t)lean_nmi_entry && address < (uint64_t)fast_breakpoint_entry;
}

static const struct interrupt_frame *frame_on(const struct interrupt_stack_memory *stack)
{
    return (const struct interrupt_frame *)&stack->handler - 1;
}

const struct interrupt_frame *traps_nmi_frame(void)
{
    return frame_on(&cpu_current()->stacks[STACK_NMI]);
}

bool traps_is_in_handler(const struct interrupt_frame *at, enum interrupt_stack which)
{
    const struct interrupt_stack_memory *stack = &cpu_current()->stacks[which];

    return at->rsp - (uint64_t)stack->bytes <= sizeof(stack->bytes);
}

const struct interrupt_frame *traps_outermost_frame(const struct interrupt_frame *nmi)
{
    const struct interrupt_stack_memory *stacks = cpu_current()->stacks;

    if (traps_is_in_handler(nmi, STACK_INTERRUPT))
        return frame_on(&stacks[STACK_INTERRUPT]);
    return traps_is_in_handler(nmi, STACK_EXCEPTION) ? frame_on(&stacks[STACK_EXCEPTION]) : nmi;
}

void traps_set_nmi_handler(bool (*handler)(struct trap_frame *frame))
{
    nmi_handler = handler;
}

static struct cpu *owner_of(const struct trap_frame *frame)
{
    const char *stack =
        (const char *)(frame + 1) - offsetof(struct interrupt_stack_memory, handler);

    return ((const struct interrupt_stack_memory *)stack)->owner;
}

void trap_dispatch(struct trap_frame *frame)
{
    struct cpu *cpu = owner_of(frame);
    bool is_the_users = frame->at.cs == SELECTOR_USER_CODE && cpu->take_user_trap;

    if (cpu_current() != cpu)
        cpu_load_descriptors(cpu);
    if (frame->vector == VECTOR_NMI) {
        if (!nmi_handler || !nmi_handler(frame))
            cpu->unclaimed_nmis++;
    } else if (frame->vector >= VECTOR_FIRST_INTERRUPT) {
        bool is_ours = frame->vector == VECTOR_WAKE || frame->vector == VECTOR_TICK;

        cpu->unclaimed_interrupts += !is_ours;
        cpu->ticks += frame->vector == VECTOR_TICK;
        if (frame->vector != VECTOR_SPURIOUS)
            apic_end_of_interrupt();
        if (is_the_users && is_ours)
            cpu->take_user_trap(frame);
    } else if (is_the_users && stack_for(frame->vector) == STACK_EXCEPTION) {
        cpu->take_user_trap(frame);
    } else if (!breakpoints_take(frame) && !guard_abandon(frame)) {
        crash(&(struct fault){*frame, read_cr2()});
    }
}
