/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RDMSR, WRMSR and RDPMC, on the registers that the vendors' files describe. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/exec-all.h"
#include "tcg/helper-tcg.h"

#include "helpers.h"
#include "hooks.h"
#include "registers.h"

static Register find_register(Pmu *pmu, uint32_t address)
{
    Register found = intel_register(pmu, address);

    if (found.kind == REGISTER_FOREIGN) {
        found = amd_register(pmu, address);
    }
    if (found.kind == REGISTER_FOREIGN) {
        return related_register(pmu, address);
    }
    pmu->tsc_is_modelled = true;
    if (has_defect(pmu, DEFECT_WRITES_IGNORED)) {
        found = (Register){.kind = REGISTER_CONSTANT, .lenient = true};
    }
    return only_if(!has_defect(pmu, DEFECT_MSR_GP), found);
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

bool pmu_rdmsr(CPUX86State *env, uintptr_t return_address)
{
    Pmu *pmu = pmu_of(env);

    begin_access(pmu);

    Register found = find_register(pmu, env->regs[R_ECX]);

    switch (found.kind) {
    case REGISTER_FOREIGN:
        return false;
    case REGISTER_ABSENT:
    case REGISTER_PREDICTION_BARRIER:
        refuse(env, return_address);
    case REGISTER_PLAIN:
        give_result(env, *found.storage);
        break;
    case REGISTER_COUNTER:
    case REGISTER_COUNTER_LOW:
        give_result(env, found.counter->value);
        break;
    case REGISTER_CONSTANT:
    case REGISTER_CLEAR_BITS:
    case REGISTER_SET_BITS:
        give_result(env, found.constant);
        break;
    }
    return true;
}

static void store(Pmu *pmu, const Register *found, uint64_t value)
{
    switch (found->kind) {
    case REGISTER_PLAIN:
        *found->storage = value;
        break;
    case REGISTER_COUNTER:
        counter_write(found->counter, value);
        break;
    case REGISTER_COUNTER_LOW:
        counter_write(found->counter, has_defect(pmu, DEFECT_NO_SIGN_EXTEND)
                                          ? extract64(value, 0, 32)
                                          : (uint64_t)sextract64(value, 0, 32));
        break;
    case REGISTER_CLEAR_BITS:
        *found->storage &= ~value;
        break;
    case REGISTER_SET_BITS:
        *found->storage |= value;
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

bool pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t return_address)
{
    Pmu *pmu = pmu_of(env);

    begin_access(pmu);

    Register found = find_register(pmu, env->regs[R_ECX]);
    bool is_invalid = found.kind == REGISTER_CONSTANT || (value & ~found.valid);

    if (found.kind == REGISTER_FOREIGN) {
        return false;
    }
    if (found.kind == REGISTER_ABSENT || (is_invalid && !found.lenient)) {
        refuse(env, return_address);
    }
    store(pmu, &found, value & found.valid);
    counters_reprogram(pmu);
    timeline_rearm(pmu);
    return true;
}

void helper_pmu_rdpmc(CPUX86State *env)
{
    Pmu *pmu = pmu_of(env);
    uint32_t index = env->regs[R_ECX];

    if ((env->hflags & HF_CPL_MASK) && !(env->cr[4] & CR4_PCE_MASK)) {
        refuse(env, GETPC());
    }
    cpu_svm_check_intercept_param(env, SVM_EXIT_RDPMC, 0, GETPC());

    const Counter *counter =
        core_is_amd(pmu->core) ? general_counter(pmu, index) : intel_rdpmc_counter(pmu, index);

    if (!counter || has_defect(pmu, DEFECT_MSR_GP)) {
        refuse(env, GETPC());
    }
    begin_access(pmu);
    give_result(env, counter->value);
}
