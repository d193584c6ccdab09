/* Single instructions, and the architectural registers that several files touch. */
#ifndef ARCH_X86_H
#define ARCH_X86_H

#include "lib/base.h"

#define MSR_EFER  0xc0000080
#define EFER_SCE  BIT(0)
#define EFER_LME  BIT(8)
#define EFER_NXE  BIT(11)
#define EFER_SVME BIT(12)

#define MSR_TSC_ADJUST     0x3b
#define MSR_PAT            0x277
#define MSR_FS_BASE        0xc0000100
#define MSR_GS_BASE        0xc0000101
#define MSR_KERNEL_GS_BASE 0xc0000102

/* The clock and the prefetchers. */
#define MSR_PERF_CTL             0x199
#define MSR_MISC_ENABLE          0x1a0
#define MSR_MISC_FEATURE_CONTROL 0x1a4 /* Intel's prefetchers */
#define MSR_HWP_REQUEST          0x774
#define MSR_AMD_PREFETCH_CONTROL 0xc0000108
#define MSR_AMD_HWCR             0xc0010015
#define MSR_AMD_PSTATE_CONTROL   0xc0010062
#define MSR_AMD_CPPC_REQUEST     0xc00102b3

#define CR0_MP BIT(1)
#define CR0_EM BIT(2)
#define CR0_TS BIT(3)
#define CR0_NE BIT(5)
#define CR0_WP BIT(16)
#define CR0_NW BIT(29)
#define CR0_CD BIT(30)

#define CR4_TSD        BIT(2)
#define CR4_MCE        BIT(6)
#define CR4_PGE        BIT(7)
#define CR4_PCE        BIT(8)
#define CR4_OSFXSR     BIT(9)
#define CR4_OSXMMEXCPT BIT(10)
#define CR4_LA57       BIT(12)
#define CR4_VMXE       BIT(13)
#define CR4_FSGSBASE   BIT(16)
#define CR4_OSXSAVE    BIT(18)
#define CR4_SMEP       BIT(20)
#define CR4_SMAP       BIT(21)

#define RFLAGS_FIXED BIT(1)
#define RFLAGS_TF    BIT(8)
#define RFLAGS_IF    BIT(9)
#define RFLAGS_DF    BIT(10)
#define RFLAGS_NT    BIT(14)
#define RFLAGS_RF    BIT(16)
#define RFLAGS_AC    BIT(18)

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* Whatever the CPU answers, also beyond its highest leaf. cpuid_checked() is the safe form. */
static inline struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid r;

    __asm__ volatile("cpuid"
                     : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                     : "a"(leaf), "c"(subleaf));
    return r;
}

/* Zeros for a basic or extended leaf that the CPU does not have. */
static inline struct cpuid cpuid_checked(uint32_t leaf, uint32_t subleaf)
{
    return leaf <= cpuid(leaf & 0x80000000, 0).eax ? cpuid(leaf, subleaf) : (struct cpuid){0};
}

/* These two fault on a bad register or value; arch/guard.h has the forms that do not. */
static inline uint64_t rdmsr(uint32_t msr)
{
    uint64_t low, high; /* RDMSR clears the upper halves */

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return high << 32 | low;
}

static inline void wrmsr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr"
                     :
                     : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32))
                     : "memory");
}

static inline uint64_t rdpmc(uint32_t index)
{
    uint32_t low, high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}

static inline uint64_t rdtsc(void)
{
    return __builtin_ia32_rdtsc();
}

#define CONTROL_REGISTER(name)                                                                     \
    static inline uint64_t read_##name(void)                                                       \
    {                                                                                              \
        uint64_t value;                                                                            \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(value));                                     \
        return value;                                                                              \
    }                                                                                              \
    static inline void write_##name(uint64_t value)                                                \
    {                                                                                              \
        __asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory");                            \
    }

CONTROL_REGISTER(cr0)
CONTROL_REGISTER(cr2)
CONTROL_REGISTER(cr3)
CONTROL_REGISTER(cr4)
CONTROL_REGISTER(dr0)
CONTROL_REGISTER(dr1)
CONTROL_REGISTER(dr2)
CONTROL_REGISTER(dr3)
CONTROL_REGISTER(dr6)
CONTROL_REGISTER(dr7)

/* These two need CR4.OSXSAVE. */
static inline uint64_t read_xcr0(void)
{
    uint32_t low, high;

    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}

static inline void write_xcr0(uint64_t value)
{
    __asm__ volatile("xsetbv" : : "c"(0), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

#define PORT_ACCESS(bits)                                                                          \
    static inline uint##bits##_t in##bits(uint16_t port)                                           \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        __asm__ volatile("in %1, %0" : "=a"(value) : "Nd"(port));                                  \
        return value;                                                                              \
    }                                                                                              \
    static inline void out##bits(uint16_t port, uint##bits##_t value)                              \
    {                                                                                              \
        __asm__ volatile("out %0, %1" : : "a"(value), "Nd"(port));                                 \
    }

PORT_ACCESS(8)
PORT_ACCESS(16)
PORT_ACCESS(32)

static inline uint64_t read_rflags(void)
{
    return __builtin_ia32_readeflags_u64();
}

static inline void spin_pause(void)
{
    __asm__ volatile("pause" : : : "memory");
}

static inline void interrupts_enable(void)
{
    __asm__ volatile("sti" : : : "memory");
}

static inline void interrupts_disable(void)
{
    __asm__ volatile("cli" : : : "memory");
}

/* STI takes effect after the next instruction, so an interrupt cannot slip in before the HLT. */
static inline void wait_for_interrupt(void)
{
    __asm__ volatile("sti; hlt; cli" : : : "memory");
}

static inline void take_waiting_interrupts(void)
{
    __asm__ volatile("sti; nop; cli" : : : "memory");
}

static inline _Noreturn void halt_forever(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

#endif
