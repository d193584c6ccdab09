/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RDMSR, WRMSR and RDPMC, on the registers that the vendors' files describe. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "tcg/helper-tcg.h"

#include "helpers.h"
#include "hooks.h"
#include "registers.h"

#define EXIT_TICKS    1500
#define RDPMC_METRICS BIT(29)

/* A CPU that shows a hypervisor takes the time of a VM exit, of which the counters see nothing. */
static void trap_if_guest(Pmu *pmu)
{
    if (core_leaf(pmu->core, 1, 0).ecx & CPUID_EXT_HYPERVISOR) {
        pmu->tsc += EXIT_TICKS;
    }
}

static Register find_own_register(Pmu *pmu, uint32_t address)
{
    Register found = intel_register(pmu, address);

    if (found.kind == REGISTER_FOREIGN) {
        found = amd_register(pmu, address);
    }
    if (found.kind == REGISTER_FOREIGN) {
        return related_register(pmu, address);
    }
    pmu->tsc_is_modelled = true;
    trap_if_guest(pmu);
    if (has_defect(pmu, DEFECT_WRITES_IGNORED)) {
        found = (Register){.kind = REGISTER_CONSTANT, .lenient = true};
    }
    return only_if(!has_defect(pmu, DEFECT_MSR_GP), found);
}

static Register find_register(Pmu *pmu, uint32_t address)
{
    Register found = find_own_register(pmu, address);

    defects_alter_register(pmu, address, &found);
    return found;
}

static void begin_access(Pmu *pmu)
{
    timeline_serialise(pmu);
    pmu->nmi_log.accesses++;
}

static G_NORETURN void refuse(CPUX86State *env, uintptr_t return_address)
{
    raise_exception_err_ra(env, EXCP0D_GPF, 0, return_address);
}

static void give_result(CPUX86State *env, uint64_t value)
{
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}

static uint64_t load(const Pmu *pmu, const Register *found)
{
    if (found->kind == REGISTER_METRICS) {
        return topdown_read(pmu);
    }
    if (found->kind == REGISTER_PLAIN || found->kind == REGISTER_STICKY) {
        return *found->storage;
    }
    return found->counter ? found->counter->value : found->constant;
}

bool pmu_rdmsr(CPUX86State *env, uintptr_t return_address)
{
    Pmu *pmu = pmu_of(env);
    uint32_t address = env->regs[R_ECX];

    begin_access(pmu);

    Register found = find_register(pmu, address);

    if (found.kind == REGISTER_FOREIGN) {
        return false;
    }
    if (found.kind == REGISTER_ABSENT || found.kind == REGISTER_PREDICTION_BARRIER) {
        refuse(env, return_address);
    }
    give_result(env, defects_alter_read(pmu, address, load(pmu, &found)));
    return true;
}

static void store_count(Pmu *pmu, Counter *counter, uint64_t value)
{
    if (defects_at_counter_write(pmu, counter, value)) {
        counter_write(counter, value);
    }
}

static void store(Pmu *pmu, const Register *found, uint64_t value)
{
    switch (found->kind) {
    case REGISTER_PLAIN:
        *found->storage = value;
        break;
    case REGISTER_COUNTER:
        store_count(pmu, found->counter, value);
        break;
    case REGISTER_COUNTER_LOW:
        store_count(pmu, found->counter,
                    has_defect(pmu, DEFECT_NO_SIGN_EXTEND) ? extract64(value, 0, 32)
                                                           : (uint64_t)sextract64(value, 0, 32));
        break;
    case REGISTER_CLEAR_BITS:
        *found->storage &= ~value;
        break;
    case REGISTER_SET_BITS:
    case REGISTER_STICKY:
        *found->storage |= value;
        break;
    case REGISTER_METRICS:
        topdown_write(pmu, value);
        break;
    case REGISTER_PREDICTION_BARRIER:
        if (value) {
            predictor_reset(pmu);
        }
        break;
    default:
        break;
    }
}

static void store_in_mirrors(Pmu *pmu, uint32_t address, uint64_t value)
{
    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->kind == DEFECT_MIRROR && each->first == address) {
            Register other = find_register(pmu, each->second);

            store(pmu, &other, value & other.valid);
        }
    }
}

bool pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t return_address)
{
    Pmu *pmu = pmu_of(env);
    uint32_t address = env->regs[R_ECX];

    begin_access(pmu);

    Register found = find_register(pmu, address);
    uint64_t were_running = counters_running(pmu);
    bool is_invalid = found.kind == REGISTER_CONSTANT || (value & ~found.valid) ||
                      (found.accepts && !found.accepts(pmu, value));

    if (found.kind == REGISTER_FOREIGN) {
        return false;
    }
    if (found.kind == REGISTER_ABSENT || (is_invalid && !found.lenient)) {
        refuse(env, return_address);
    }
    store(pmu, &found, defects_alter_write(pmu, address, value) & found.valid);
    store_in_mirrors(pmu, address, value);
    if (found.after_write) {
        found.after_write(pmu);
    }
    speed_update(pmu);
    counters_reprogram(pmu);
    if (counters_running(pmu) & ~were_running) {
        trace_forget_history(pmu);
    }
    defects_at_start(pmu, counters_running(pmu) & ~were_running);
    timeline_rearm(pmu);
    return true;
}

void helper_pmu_rdpmc(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);
    uint32_t index = env->regs[R_ECX] & ~defect_number(pmu, DEFECT_RDPMC_IGNORES, 0);
    bool is_allowed = !!(env->cr[4] & CR4_PCE_MASK) != has_defect(pmu, DEFECT_PCE_INVERTED);

    if ((env->hflags & HF_CPL_MASK) && !is_allowed) {
        refuse(env, GETPC());
    }
    cpu_svm_check_intercept_param(env, SVM_EXIT_RDPMC, 0, GETPC());

    const Counter *counter =
        core_is_amd(pmu->core) ? amd_rdpmc_counter(pmu, index) : intel_rdpmc_counter(pmu, index);

    bool is_metrics = index == RDPMC_METRICS && pmu->core->capabilities & CAPABILITY_METRICS;

    if ((!counter && !is_metrics) || has_defect(pmu, DEFECT_MSR_GP)) {
        refuse(env, GETPC());
    }
    begin_access(pmu);
    trap_if_guest(pmu);
    give_result(env, counter ? defects_alter_rdpmc(pmu, counter) : topdown_read(pmu));
}
