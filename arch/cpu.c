#include "arch/cpu.h"

#include "arch/guard.h"
#include "arch/traps.h"
#include "arch/x86.h"
#include "lib/libc.h"

#define DESCRIPTOR_KERNEL_CODE UINT64_C(0x00af9b000000ffff)
#define DESCRIPTOR_KERNEL_DATA UINT64_C(0x00cf93000000ffff)
#define DESCRIPTOR_USER_DATA   UINT64_C(0x00cff3000000ffff)
#define DESCRIPTOR_USER_CODE   UINT64_C(0x00affb000000ffff)
#define DESCRIPTOR_TSS         UINT64_C(0x0000890000000000)

#define CPUID_XSAVE      BIT(26)
#define CPUID_AVX        BIT(28)
#define CPUID_HYPERVISOR BIT(31)

/* The indirect branch prediction barrier, in Intel's leaf 7 and in AMD's leaf 0x80000008. */
#define CPUID_INTEL_IBPB BIT(26)
#define CPUID_AMD_IBPB   BIT(12)
#define MSR_PRED_CMD     0x49
#define PRED_CMD_IBPB    BIT(0)

#define XCR0_X87_SSE     0x03
#define XCR0_X87_SSE_AVX 0x07
#define XCR0_AVX512      0xe0
#define XCR0_VECTORS     (XCR0_X87_SSE_AVX | XCR0_AVX512)
#define XCR0_AMX         0x60000

/* Where the standard form ends: with SSE, with AVX-512, and with AMX's tiles. */
#define FXSAVE_SIZE    512
#define XSAVE_SIZE     2688
#define XSAVE_AMX_SIZE 11008

void load_segments(void);

void cpu_load_descriptors(struct cpu *cpu)
{
    uint64_t tss = (uint64_t)&cpu->tss;
    struct descriptor_pointer gdt = {sizeof(cpu->gdt) - 1, (uint64_t)cpu->gdt};

    for (unsigned i = 0; i < INTERRUPT_STACKS; i++) {
        cpu->tss.interrupt_stacks[i] = (uint64_t)&cpu->stacks[i].handler;
        cpu->stacks[i].owner = cpu;
    }
    cpu->tss.io_map_base = sizeof(cpu->tss);

    cpu->gdt[SELECTOR_KERNEL_CODE / 8] = DESCRIPTOR_KERNEL_CODE;
    cpu->gdt[SELECTOR_KERNEL_DATA / 8] = DESCRIPTOR_KERNEL_DATA;
    cpu->gdt[SELECTOR_USER_DATA / 8] = DESCRIPTOR_USER_DATA;
    cpu->gdt[SELECTOR_USER_CODE / 8] = DESCRIPTOR_USER_CODE;
    cpu->gdt[SELECTOR_TSS / 8] =
        DESCRIPTOR_TSS | (sizeof(cpu->tss) - 1) | (tss & 0xffffff) << 16 | (tss >> 24) << 56;
    cpu->gdt[SELECTOR_TSS / 8 + 1] = tss >> 32;

    __asm__ volatile("lgdt %0" : : "m"(gdt) : "memory");
    load_segments();
    __asm__ volatile("ltr %w0; lldt %w1" : : "r"(SELECTOR_TSS), "r"(0));
}

static bool tiles_fit(void)
{
    struct cpuid tiles = cpuid_checked(0xd, XSTATE_TILE_DATA);

    return tiles.eax && tiles.ebx + tiles.eax <= XSAVE_AMX_SIZE;
}

static void enable_vector_units(void)
{
    write_cr0((read_cr0() & ~(CR0_EM | CR0_TS)) | CR0_MP | CR0_NE);
    write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT);
    if (cpuid(1, 0).ecx & CPUID_XSAVE) {
        /* Firmware's "Limit CPUID Maxval" hides leaf 0xD, and leaves the features. */
        uint32_t offered = cpuid_checked(0xd, 0).eax |
                           (cpuid(1, 0).ecx & CPUID_AVX ? XCR0_X87_SSE_AVX : XCR0_X87_SSE);
        uint32_t xcr0 = offered & XCR0_X87_SSE_AVX;

        if (xcr0 == XCR0_X87_SSE_AVX && (offered & XCR0_AVX512) == XCR0_AVX512)
            xcr0 |= XCR0_AVX512;
        if ((offered & XCR0_AMX) == XCR0_AMX && tiles_fit())
            xcr0 |= XCR0_AMX;
        write_cr4(read_cr4() | CR4_OSXSAVE);
        write_xcr0(xcr0);
    }
    cpu_reset_vector_state();
}

void cpu_init(struct cpu *cpu, unsigned index)
{
    cpu->index = index;
    cpu_load_descriptors(cpu);
    traps_load(cpu);
    /* A CPU fresh from INIT has its caches off. The kernel reads and runs workloads' pages. */
    write_cr0((read_cr0() & ~(CR0_CD | CR0_NW)) | CR0_WP);
    write_cr4((read_cr4() & ~(CR4_SMEP | CR4_SMAP | CR4_TSD)) | CR4_MCE);
    enable_vector_units();
}

void cpu_flush_caches_and_predictors(void)
{
    if (cpuid_checked(7, 0).edx & CPUID_INTEL_IBPB ||
        cpuid_checked(0x80000008, 0).ebx & CPUID_AMD_IBPB)
        msr_try_write(MSR_PRED_CMD, PRED_CMD_IBPB);
    __asm__ volatile("wbinvd" : : : "memory");
    write_cr3(read_cr3());
}

#define MXCSR_BITS 0xffff

struct vector_state {
    _Alignas(64) uint16_t x87_control;
    uint8_t x87_rest[22];
    uint32_t mxcsr;
    uint8_t legacy_rest[FXSAVE_SIZE - 28];
    uint64_t components, header_rest[7];
    uint8_t rest[XSAVE_AMX_SIZE - FXSAVE_SIZE - 64];
};

static bool has_xsave(void)
{
    return read_cr4() & CR4_OSXSAVE;
}

uint64_t cpu_vector_components(void)
{
    return has_xsave() ? read_xcr0() : XCR0_X87_SSE;
}

size_t cpu_vector_state_room(void)
{
    return cpu_vector_components() & XCR0_AMX ? XSAVE_AMX_SIZE : XSAVE_SIZE;
}

void cpu_save_vector_state(void *state)
{
    if (has_xsave())
        __asm__ volatile("xsave64 (%0)"
                         :
                         : "r"(state), "a"(XCR0_VECTORS | XCR0_AMX), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxsave64 (%0)" : : "r"(state) : "memory");
}

static void load_components(const void *state, uint32_t components)
{
    if (has_xsave())
        __asm__ volatile("xrstor64 (%0)" : : "r"(state), "a"(components), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(state) : "memory");
}

void cpu_load_vector_state(const void *state)
{
    load_components(state, XCR0_VECTORS | XCR0_AMX);
}

/* A zero XSAVE header asks for every component's initial state. */
static const struct vector_state initial = {.x87_control = 0x37f, .mxcsr = 0x1f80};

void cpu_reset_vector_state(void)
{
    cpu_load_vector_state(&initial);
}

size_t cpu_signal_state_size(void)
{
    return has_xsave() ? XSAVE_SIZE : FXSAVE_SIZE;
}

void cpu_reset_signal_state(void)
{
    load_components(&initial, XCR0_VECTORS);
}

void cpu_load_signal_state(void *state)
{
    struct vector_state *vector = state;

    vector->mxcsr &= MXCSR_BITS;
    vector->components &= has_xsave() ? read_xcr0() & XCR0_VECTORS : 0;
    memset(vector->header_rest, 0, sizeof(vector->header_rest));
    load_components(state, XCR0_VECTORS);
}

const char *cpu_hypervisor(void)
{
    static char signature[13];
    struct cpuid leaf = cpuid(0x40000000, 0);
    uint32_t words[] = {leaf.ebx, leaf.ecx, leaf.edx};

    memcpy(signature, words, sizeof(words));
    if (cpuid(1, 0).ecx & CPUID_HYPERVISOR)
        return *signature ? signature : "unknown";
    /* A hypervisor may hide its bit. Hardware answers here with zeros or with another leaf. */
    return leaf.eax >> 8 == 0x400000 ? signature : "";
}
