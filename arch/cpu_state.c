#include "arch/cpu_state.h"

#include "arch/guard.h"

#define MSR_SPEC_CTRL             0x48
#define MSR_MTRRCAP               0xfe
#define MSR_MISC_FEATURES_ENABLES 0x140
#define MSR_DEBUGCTL              0x1d9
#define MSR_MTRR_PHYSBASE0        0x200 /* bases and masks alternate */
#define MSR_MTRR_DEF_TYPE         0x2ff
#define MSR_PEBS_ENABLE           0x3f1
#define MSR_XSS                   0xda0
#define MSR_TSC_AUX               0xc0000103

#define MTRRCAP_VARIABLE_COUNT 0xff
#define MOST_VARIABLE_MTRRS    10

static const uint32_t usual_msrs[] = {
    MSR_EFER,
    MSR_PAT,
    MSR_MTRR_DEF_TYPE,
    MSR_FS_BASE,
    MSR_GS_BASE,
    MSR_KERNEL_GS_BASE,
    MSR_TSC_ADJUST,
    MSR_TSC_AUX,
    MSR_SPEC_CTRL,
    MSR_DEBUGCTL,
    MSR_XSS,
    MSR_PEBS_ENABLE,
    MSR_MISC_ENABLE,
    MSR_MISC_FEATURES_ENABLES,
    MSR_MISC_FEATURE_CONTROL,
    MSR_AMD_HWCR,
    MSR_AMD_PREFETCH_CONTROL,
    MSR_PERF_CTL,
    MSR_HWP_REQUEST,
    MSR_AMD_PSTATE_CONTROL,
    MSR_AMD_CPPC_REQUEST,
};

void cpu_state_add_msr(struct cpu_state *state, uint32_t msr)
{
    uint64_t value;

    if (state->msr_count < COUNT_OF(state->msrs) && msr_try_read(msr, &value))
        state->msrs[state->msr_count++] = (struct saved_msr){msr, value};
}

void cpu_state_create(struct cpu_state *state)
{
    uint64_t capabilities;

    state->msr_count = 0;
    for (size_t i = 0; i < COUNT_OF(usual_msrs); i++)
        cpu_state_add_msr(state, usual_msrs[i]);
    msr_try_read(MSR_MTRRCAP, &capabilities);
    for (unsigned i = 0;
         i < 2 * min_u64(capabilities & MTRRCAP_VARIABLE_COUNT, MOST_VARIABLE_MTRRS); i++)
        cpu_state_add_msr(state, MSR_MTRR_PHYSBASE0 + i);
    cpu_state_save(state);
}

/* Even a read of a debug register faults while DR7's general-detect bit is set. The fault clears
 * it. */
static void touch_debug_registers(void *unused)
{
    (void)unused;
    read_dr7();
}

void cpu_state_save(struct cpu_state *state)
{
    __asm__ volatile("sidt %0" : "=m"(state->idt));
    state->cr0 = read_cr0();
    state->cr3 = read_cr3();
    state->cr4 = read_cr4();
    state->xcr0 = state->cr4 & CR4_OSXSAVE ? read_xcr0() : 0;
    guard_call(touch_debug_registers, NULL, NULL);
    state->dr0 = read_dr0();
    state->dr1 = read_dr1();
    state->dr2 = read_dr2();
    state->dr3 = read_dr3();
    state->dr6 = read_dr6();
    state->dr7 = read_dr7();
    apic_save(&state->apic);
    for (unsigned i = 0; i < state->msr_count; i++)
        state->msrs[i].value = rdmsr(state->msrs[i].msr);
}

static void leave_vmx_operation(void *unused)
{
    (void)unused;
    __asm__ volatile("vmxoff" : : : "cc");
}

/* VMX operation would keep CR4.VMXE from being cleared, and SVM's global interrupt flag can hold
 * back NMIs. */
static void leave_virtualisation(const struct cpu_state *state)
{
    if (read_cr4() & ~state->cr4 & CR4_VMXE)
        guard_call(leave_vmx_operation, NULL, NULL);
    if (rdmsr(MSR_EFER) & EFER_SVME)
        __asm__ volatile("stgi");
}

#define RESTORE(state, name)                                                                       \
    do {                                                                                           \
        if (read_##name() != (state)->name)                                                        \
            write_##name((state)->name);                                                           \
    } while (0)

void cpu_state_restore(const struct cpu_state *state)
{
    cpu_load_descriptors(cpu_current());
    __asm__ volatile("lidt %0" : : "m"(state->idt) : "memory");
    guard_call(touch_debug_registers, NULL, NULL);
    RESTORE(state, dr7);
    RESTORE(state, dr0);
    RESTORE(state, dr1);
    RESTORE(state, dr2);
    RESTORE(state, dr3);
    RESTORE(state, dr6);
    leave_virtualisation(state);
    RESTORE(state, cr3);
    RESTORE(state, cr4);
    RESTORE(state, cr0);
    if (state->cr4 & CR4_OSXSAVE)
        RESTORE(state, xcr0);
    for (unsigned i = 0; i < state->msr_count; i++)
        if (rdmsr(state->msrs[i].msr) != state->msrs[i].value)
            msr_try_write(state->msrs[i].msr, state->msrs[i].value);
    apic_restore(&state->apic);
}
