/* What each CPU has of its own: descriptor tables, interrupt stacks and a number. */
#ifndef ARCH_CPU_H
#define ARCH_CPU_H

#include "lib/base.h"

#define MAX_CPUS 1024

/* In the order that SYSCALL and SYSRET require. */
#define SELECTOR_KERNEL_CODE 0x08
#define SELECTOR_KERNEL_DATA 0x10
#define SELECTOR_USER_DATA   0x1b
#define SELECTOR_USER_CODE   0x23
#define SELECTOR_TSS         0x28

/* Every gate switches stacks: a workload has a red zone, and may have wrecked RSP. */
enum interrupt_stack {
    STACK_EXCEPTION,
    STACK_NMI,
    STACK_INTERRUPT,
    STACK_ABORT,
    INTERRUPT_STACKS,
};

/* What the CPU pushes. */
struct interrupt_frame {
    uint64_t rip, cs, rflags, rsp, ss;
};

/* Returns whether the interrupt is dealt with. `rbp` is the interrupted code's. */
typedef bool fast_handler(void *context, const struct interrupt_frame *frame, uint64_t rbp);

/* The same for a leaf function, which saves just the registers that it uses. */
#ifdef __SSE__ /* the attribute cannot save those registers */
#define LEAN
#else
#define LEAN __attribute__((no_caller_saved_registers))
#endif
typedef LEAN bool lean_handler(void *context);

struct PACKED task_state {
    uint32_t reserved0;
    uint64_t ring_stacks[3], reserved1, interrupt_stacks[7], reserved2;
    uint16_t reserved3, io_map_base;
};

struct trap_frame;

struct cpu {
    uint64_t gdt[7]; /* first, so that SGDT finds the structure whatever a workload did to GS */
    struct task_state tss;
    unsigned index; /* dense; 0 booted the machine */
    uint32_t apic_id;
    struct guard *guard;             /* the innermost guard_call() */
    struct breakpoints *breakpoints; /* those that are set, or NULL */
    /* Unless NULL, it gets the exceptions of ring 3, and VECTOR_WAKE and VECTOR_TICK there. */
    void (*take_user_trap)(struct trap_frame *frame);
    uint64_t unclaimed_nmis, unclaimed_interrupts;
    uint64_t ticks; /* that nobody has taken account of */
    struct interrupt_stack_memory {
        _Alignas(16) uint8_t bytes[8 * KIB];
        /* Just above the frame, where arch/trap_entry.asm finds them without a register. */
        fast_handler *handler;
        void *context;
        lean_handler *lean;
        struct cpu *owner; /* for when GDTR is a workload's */
    } stacks[INTERRUPT_STACKS];
};

struct PACKED descriptor_pointer {
    uint16_t limit;
    uint64_t base;
};

static inline struct cpu *cpu_current(void)
{
    struct descriptor_pointer gdt;

    __asm__ volatile("sgdt %0" : "=m"(gdt));
    return (struct cpu *)gdt.base;
}

/* Makes `cpu` the calling CPU's: loads its tables and turns on SSE, AVX, AVX-512 and AMX. */
void cpu_init(struct cpu *cpu, unsigned index);

/* Fills in the calling CPU's GDT and TSS, and loads them and the segments. It needs neither to be
 * intact, and leaves the bases of FS and GS alone. */
void cpu_load_descriptors(struct cpu *cpu);

/* Empties the caches and the TLB, and the branch predictors as far as the CPU has a way to. */
void cpu_flush_caches_and_predictors(void);

/* Puts the x87 and vector registers into their initial state, with the ABI's control words. */
void cpu_reset_vector_state(void);

/* Which there are, as bits of XCR0. */
uint64_t cpu_vector_components(void);

#define XSTATE_TILE_DATA 18

/* Those registers in memory, as XSAVE or else FXSAVE has them. Room for that is aligned to 64
 * bytes, and starts out zeroed. */
size_t cpu_vector_state_room(void);
void cpu_save_vector_state(void *state);
void cpu_load_vector_state(const void *state);

/* A signal's frame holds the start of that: all but AMX's tiles, which are left as they are. A
 * program may have changed it, so loading first clears the bits on which it would fault. */
size_t cpu_signal_state_size(void);
void cpu_reset_signal_state(void);
void cpu_load_signal_state(void *state);

/* The hypervisor's signature from leaf 0x40000000, or "" on hardware. */
const char *cpu_hypervisor(void);

#endif
