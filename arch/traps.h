/* Exceptions and interrupts. All 256 vectors are filled, so that nothing ends in a triple fault. */
#ifndef ARCH_TRAPS_H
#define ARCH_TRAPS_H

#include "arch/cpu.h"

enum vector {
    VECTOR_DIVIDE_ERROR = 0,
    VECTOR_DEBUG = 1,
    VECTOR_NMI = 2,
    VECTOR_BREAKPOINT = 3,
    VECTOR_INVALID_OPCODE = 6,
    VECTOR_DOUBLE_FAULT = 8,
    VECTOR_STACK_FAULT = 12,
    VECTOR_GENERAL_PROTECTION = 13,
    VECTOR_PAGE_FAULT = 14,
    VECTOR_X87_ERROR = 16,
    VECTOR_ALIGNMENT_CHECK = 17,
    VECTOR_MACHINE_CHECK = 18,
    VECTOR_SIMD_ERROR = 19,
    VECTOR_FIRST_INTERRUPT = 32,
    VECTOR_WAKE = 0xe0,
    VECTOR_TICK = 0xe1,
    VECTOR_PMI = 0xf0,
    VECTOR_SPURIOUS = 0xff,
};

/* In a page fault's error code. */
#define PAGE_FAULT_PRESENT BIT(0)
#define PAGE_FAULT_WRITE   BIT(1)
#define PAGE_FAULT_FETCH   BIT(4)

struct trap_frame {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t vector, error_code;
    struct interrupt_frame at;
};

struct fault {
    struct trap_frame frame;
    uint64_t address; /* CR2, after a page fault */
};

/* `on_crash` gets every exception outside a guard_call(), and must not return. */
void traps_init(void (*on_crash)(const struct fault *fault));

/* Writes every gate afresh. Part of traps_init(). */
void traps_fill_gates(void);

/* Part of cpu_init(). */
void traps_load(struct cpu *cpu);

/* False while the calling CPU has a workload's IDT. */
bool traps_are_loaded(void);

/*
 * Gives this CPU's `vector`, VECTOR_NMI, VECTOR_PMI or VECTOR_BREAKPOINT, to `handler` first, with
 * only the caller-saved registers pushed. NULL removes it. A handler that accepts VECTOR_PMI sends
 * the EOI.
 */
void traps_set_fast_handler(enum vector vector, fast_handler *handler, void *context);

/* Goes ahead of the NMI's fast handler, with the same context, until that or this is set again. It
 * must not depend on RFLAGS.DF. NULL removes it. */
void traps_set_lean_nmi_handler(lean_handler *handler);

/* Whether an address lies on the way to such handlers and back. */
bool traps_is_fast_entry(uint64_t address);

/* Where each of this CPU's NMIs leaves its frame. */
const struct interrupt_frame *traps_nmi_frame(void);

/* Whether the code that an interrupt met was running on that stack of this CPU's. */
bool traps_is_in_handler(const struct interrupt_frame *at, enum interrupt_stack which);

/* For an NMI that came in the handler of an exception or an interrupt, the frame of what that had
 * interrupted. Otherwise `nmi` itself. */
const struct interrupt_frame *traps_outermost_frame(const struct interrupt_frame *nmi);

/* The registers that are pushed for a fast handler, which may change them. */
struct scratch_registers {
    uint64_t r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax;
};

static inline struct scratch_registers *scratch_registers_of(const struct interrupt_frame *frame)
{
    return (struct scratch_registers *)frame - 1;
}

/*
 * One more handler, shared by all CPUs, for the NMIs that the fast one declined. It returns
 * whether the NMI was its own, and may call guard_abandon(). NULL removes it.
 */
void traps_set_nmi_handler(bool (*handler)(struct trap_frame *frame));

/* "page fault", "invalid opcode" and so on. */
const char *trap_name(uint64_t vector);

#endif
