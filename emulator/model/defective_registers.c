/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The defects that alter an access to a register. */
#include "qemu/osdep.h"

#include "qapi/error.h"

#include "registers.h"

static bool has_register(Pmu *pmu, uint32_t address)
{
    return intel_register(pmu, address).kind > REGISTER_ABSENT ||
           amd_register(pmu, address).kind > REGISTER_ABSENT ||
           related_register(pmu, address).kind > REGISTER_ABSENT;
}

bool defects_check_registers(Pmu *pmu, Error **errp)
{
    const uint64_t in_registers = BIT_ULL(DEFECT_READ_ZERO) | BIT_ULL(DEFECT_READ_ONE) |
                                  BIT_ULL(DEFECT_DROP) | BIT_ULL(DEFECT_INERT) |
                                  BIT_ULL(DEFECT_FORCED) | BIT_ULL(DEFECT_MIRROR);

    FOR_EACH_PLANTED (each, &pmu->defects) {
        if ((in_registers & BIT_ULL(each->kind)) && !has_register(pmu, each->first)) {
            error_setg(errp, "a fault is in MSR %#" PRIx64 ", which this model lacks", each->first);
            return false;
        }
    }
    return true;
}

void defects_alter_register(const Pmu *pmu, uint32_t address, Register *found)
{
    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->kind == DEFECT_REFUSE && each->first == address) {
            found->kind = REGISTER_ABSENT;
        } else if (each->kind == DEFECT_ACCEPT && each->first == address) {
            *found = found->kind == REGISTER_ABSENT ? constant_register(0) : *found;
            found->lenient = true;
        }
    }
}

uint64_t defects_alter_read(const Pmu *pmu, uint32_t address, uint64_t value)
{
    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->first != address) {
            continue;
        }
        if (each->kind == DEFECT_READ_ZERO) {
            value &= ~each->second;
        } else if (each->kind == DEFECT_READ_ONE) {
            value |= each->second;
        } else if (each->kind == DEFECT_INERT || each->kind == DEFECT_FORCED) {
            value = (value & ~each->second) | each->written;
        }
    }
    return value;
}

uint64_t defects_alter_write(Pmu *pmu, uint32_t address, uint64_t value)
{
    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->first != address) {
            continue;
        }
        each->written = value & each->second;
        if (each->kind == DEFECT_DROP || each->kind == DEFECT_INERT) {
            value &= ~each->second;
        } else if (each->kind == DEFECT_FORCED) {
            value |= each->second;
        }
    }
    return value;
}

static void write_on_every_cpu(Pmu *pmu, const Counter *counter, uint64_t value)
{
    CPUState *cpu;

    if (!counter->global_bit) {
        return; /* one of the L3's */
    }
    CPU_FOREACH(cpu)
    {
        counter_write(counter_of_bit(pmu_of(cpu_env(cpu)), ctz64(counter->global_bit)), value);
    }
}

bool defects_at_counter_write(Pmu *pmu, Counter *counter, uint64_t value)
{
    bool is_running = counters_running(pmu) & counter->global_bit;

    if (has_defect(pmu, DEFECT_WRITE_CLEARS_STATUS)) {
        pmu->global_status &= ~counter->global_bit;
    }
    if (has_defect(pmu, DEFECT_WRITE_OVERFLOWS) && is_running &&
        (value & counter->mask) < counter->value) {
        pmu->global_status |= counter->global_bit;
        if (counter->selector & SELECT_INT) {
            pmi_request(pmu);
        }
    }
    if (has_defect(pmu, DEFECT_SHARED_REGISTERS)) {
        write_on_every_cpu(pmu, counter, value);
    }
    return !is_running || !has_defect(pmu, DEFECT_RUNNING_WRITE_LOST);
}

void defects_at_start(Pmu *pmu, uint64_t started)
{
    for (unsigned i = 0; i < pmu->running_count; i++) {
        Counter *counter = pmu->running[i];

        if (!(started & counter->global_bit)) {
            continue;
        }
        if (has_defect(pmu, DEFECT_START_CLEARS)) {
            counter_write(counter, 0);
        }
        if (has_defect(pmu, DEFECT_PMI_AT_START) && (counter->selector & SELECT_INT)) {
            pmi_request(pmu);
        }
    }
}

uint64_t defects_alter_rdpmc(const Pmu *pmu, const Counter *counter)
{
    uint64_t value = has_defect(pmu, DEFECT_RDPMC_STALE) ? counter->written : counter->value;

    return has_defect(pmu, DEFECT_RDPMC_32_BITS) ? (uint32_t)value : value;
}
