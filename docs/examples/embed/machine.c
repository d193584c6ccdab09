#include "machine.h"

enum {
    COM1 = 0x3f8,
    VECTOR_GP = 13,
    FLAG_CARRY = 1,
    APIC_SPURIOUS = 0xf0,
    APIC_LVT_PMI = 0x340,
    LVT_NMI = 0x400
};

static uint64_t idt[256];

/* A real UART would need setting up and waiting for. */
void print(void *unused, const char *text)
{
    for (; *text; text++)
        __asm__ volatile("outb %0, %w1" : : "a"(*text), "d"(COM1));
}

/* Two steps, since dividing 64 bits would need libgcc. */
void print_number(uint64_t number)
{
    uint32_t high = (uint32_t)(number >> 32), low = (uint32_t)number, digit = high % 10;

    __asm__("divl %2" : "+a"(low), "+d"(digit) : "r"(10));
    if (number >= 10)
        print_number((uint64_t)(high / 10) << 32 | low);
    print(NULL, (const char[]){(char)('0' + digit), '\0'});
}

void set_gate(unsigned vector, void *handler, unsigned ring)
{
    uint32_t address = (uint32_t)handler;
    uint32_t high = (address & 0xffff0000) | 0x8e00 | ring << 13;
    idt[vector] = (uint64_t)high << 32 | 8 << 16 | (address & 0xffff);
}

/* RDMSR and WRMSR are two bytes long. The carry tells of the fault, as no variable could that other
 * CPUs and NMIs share. */
__attribute__((interrupt)) static void on_gp(struct frame *frame, unsigned error)
{
    frame->flags |= FLAG_CARRY;
    frame->ip += 2;
}

static void cpuid(void *context, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *r)
{
    __asm__ volatile("cpuid"
                     : "=a"(r->eax), "=b"(r->ebx), "=c"(r->ecx), "=d"(r->edx)
                     : "a"(leaf), "c"(subleaf));
}

static bool read_msr(void *context, uint32_t msr, uint64_t *value)
{
    bool faulted;
    __asm__ volatile("clc; rdmsr" : "=A"(*value), "=@ccc"(faulted) : "c"(msr));
    return !faulted;
}

static bool write_msr(void *context, uint32_t msr, uint64_t value)
{
    bool faulted;
    __asm__ volatile("clc; wrmsr" : "=@ccc"(faulted) : "c"(msr), "A"(value));
    return !faulted;
}

static void unmask_pmi(void *context)
{
    APIC(APIC_LVT_PMI) = LVT_NMI;
}

const struct pmu_ops machine_ops = {sizeof machine_ops, NULL,       cpuid, read_msr,
                                    write_msr,          unmask_pmi, NULL};

void machine_init(void)
{
    const uint16_t idtr[] = {sizeof idt - 1, (uint32_t)idt & 0xffff, (uint32_t)idt >> 16};
    set_gate(VECTOR_GP, on_gp, 0);
    __asm__ volatile("lidt %0" : : "m"(idtr));
    APIC(APIC_SPURIOUS) = 0x1ff; /* software enable */
}
