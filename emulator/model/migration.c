/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What QEMU saves and migrates of the model. The caches and predictors start empty again. */
#include "qemu/osdep.h"

#include "migration/vmstate.h"

#include "pmu.h"

static const VMStateDescription counter_state = {
    .name = "bareperf/counter",
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT64(value, Counter),
            VMSTATE_UINT64(selector, Counter),
            VMSTATE_UINT64(remainder, Counter),
            VMSTATE_UINT64(backlog, Counter),
            VMSTATE_BOOL(asserted, Counter),
            VMSTATE_BOOL(is_armed, Counter),
            VMSTATE_END_OF_LIST(),
        },
};

/* The deadlines and budgets are left at 0, so the first block settles what was pending and sets
 * them. */
static int after_load(void *opaque, int version)
{
    Pmu *pmu = opaque;

    if (pmu->context >= CONTEXT_COUNT) {
        return -EINVAL;
    }
    if (has_defect(pmu, DEFECT_STATE_LOST)) {
        counters_reset(pmu);
    }
    cpuid_set_apic_rate(pmu);
    speed_update(pmu);
    counters_reprogram(pmu);
    memset(&pmu->pipeline, 0, sizeof(pmu->pipeline));
    pipeline_drain(pmu);
    for (Context context = 0; context < CONTEXT_COUNT; context++) {
        pmu->granted[context] -= pmu->budget[context];
        pmu->deadline[context] = pmu->budget[context] = 0;
    }
    return 0;
}

static const VMStateDescription pmu_state = {
    .name = "bareperf/pmu",
    .post_load = after_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT64(instructions, Pmu),
            VMSTATE_UINT64(clock, Pmu),
            VMSTATE_INT64_ARRAY(budget, Pmu, CONTEXT_COUNT),
            VMSTATE_INT64_ARRAY(granted, Pmu, CONTEXT_COUNT),
            VMSTATE_UINT64(slow_cycles, Pmu),
            VMSTATE_UINT64_ARRAY(pending, Pmu, SIGNAL_COUNT),
            VMSTATE_UINT32(context, Pmu),
            VMSTATE_UINT64(settled_instructions, Pmu),
            VMSTATE_UINT64(settled_clock, Pmu),
            VMSTATE_UINT64(reference_fraction, Pmu),
            VMSTATE_UINT64(aperf, Pmu),
            VMSTATE_UINT64(mperf, Pmu),
            VMSTATE_UINT64(tsc, Pmu),
            VMSTATE_BOOL(tsc_is_modelled, Pmu),
            VMSTATE_BOOL(has_told_rates, Pmu),
            VMSTATE_INT64(real_time_ns, Pmu),
            VMSTATE_UINT64(late_pmi_at, Pmu),
            VMSTATE_STRUCT_ARRAY(general, Pmu, MAX_GENERAL, 0, counter_state, Counter),
            VMSTATE_STRUCT_ARRAY(fixed, Pmu, MAX_FIXED, 0, counter_state, Counter),
            VMSTATE_STRUCT_ARRAY(l3, Pmu, L3_COUNTERS, 0, counter_state, Counter),
            VMSTATE_UINT64_ARRAY(topdown, Pmu, TOPDOWN_FIELDS),
            VMSTATE_UINT64(fixed_control, Pmu),
            VMSTATE_UINT64(global_control, Pmu),
            VMSTATE_UINT64(global_status, Pmu),
            VMSTATE_UINT64_ARRAY(settings, Pmu, SETTING_COUNT),
            VMSTATE_UINT64(pebs.area, Pmu),
            VMSTATE_UINT64(pebs.enable, Pmu),
            VMSTATE_UINT64(pebs.data_config, Pmu),
            VMSTATE_STRUCT(ibs_counter, Pmu, 0, counter_state, Counter),
            VMSTATE_UINT64_ARRAY(ibs.registers, Pmu, IBS_REGISTERS),
            VMSTATE_UINT32_ARRAY(ibs.lvt, Pmu, EXTENDED_LVTS),
            VMSTATE_UINT32(ibs.random, Pmu),
            VMSTATE_BOOL(retired.is_known, Pmu),
            VMSTATE_UINT64(retired.address, Pmu),
            VMSTATE_UINT32(retired.branch, Pmu),
            VMSTATE_BOOL(retired.was_mispredicted, Pmu),
            VMSTATE_UINT64(retired.load.address, Pmu),
            VMSTATE_UINT64(retired.store.address, Pmu),
            VMSTATE_UINT64_ARRAY(lbr.from, Pmu, MAX_BRANCH_RECORDS),
            VMSTATE_UINT64_ARRAY(lbr.to, Pmu, MAX_BRANCH_RECORDS),
            VMSTATE_UINT64_ARRAY(lbr.info, Pmu, MAX_BRANCH_RECORDS),
            VMSTATE_UINT64(lbr.top, Pmu),
            VMSTATE_UINT64(lbr.depth, Pmu),
            VMSTATE_UINT64(lbr.select, Pmu),
            VMSTATE_UINT64(lbr.control, Pmu),
            VMSTATE_UINT64(lbr.latest_clock, Pmu),
            VMSTATE_END_OF_LIST(),
        },
};

void migration_register(Pmu *pmu)
{
    vmstate_register(NULL, CPU(pmu_cpu(pmu))->cpu_index, &pmu_state, pmu);
}
