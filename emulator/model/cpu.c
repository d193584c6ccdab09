/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `bareperf` CPU type: QEMU's `max` CPU with a PMU attached. */
#include "qemu/osdep.h"

#include "exec/translation-block.h"
#include "hw/i386/apic.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "system/reset.h"
#include "system/system.h"

#include "pmu.h"

#define TYPE_PMU_CPU X86_CPU_TYPE_NAME("bareperf")

static DeviceRealize parent_realize;
static ResettablePhases parent_phases;

static PmuCPU *pmu_cpu_of(void *object)
{
    return OBJECT_CHECK(PmuCPU, object, TYPE_PMU_CPU);
}

static void power_on(void *object)
{
    Pmu *pmu = &pmu_cpu_of(object)->pmu;

    *pmu = (Pmu){
        .core = pmu->core,
        .defects = pmu->defects,
        .nmi_log.file = pmu->nmi_log.file,
        .has_company = sharing_has_company(),
        .caches.llc = pmu->caches.llc,
        .real_time_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL),
    };
    apic_tick_ns = 1;
    caches_reset(pmu);
    speed_reset(pmu);
    ibs_reset_apic(pmu);
    counters_reset(pmu);
    timeline_rearm(pmu);
}

static void reset_machine(void *object)
{
    if (!has_defect(&pmu_cpu_of(object)->pmu, DEFECT_SURVIVES_RESET)) {
        power_on(object);
    }
}

/* INIT comes here too. It leaves the PMU as it is, but QEMU has cleared the model's hflags bit. */
static void reset_hold(Object *object, ResetType type)
{
    parent_phases.hold(object, type);
    ibs_reset_apic(&pmu_cpu_of(object)->pmu);
    timeline_rearm(&pmu_cpu_of(object)->pmu);
}

static void realize(DeviceState *device, Error **errp)
{
    PmuCPU *cpu = pmu_cpu_of(device);

    if (!core_parse(&cpu->core, cpu->cores_property, CPU(cpu)->cpu_index, errp) ||
        !defects_parse(&cpu->pmu.defects, cpu->faults_property, CPU(cpu)->cpu_index, errp) ||
        !nmi_log_open(&cpu->pmu.nmi_log, cpu->nmi_log_property, errp)) {
        return;
    }
    cpu->pmu.core = &cpu->core;
    cpuid_configure(&cpu->parent, &cpu->core);
    power_on(cpu);
    if (!defects_check_registers(&cpu->pmu, errp)) {
        return;
    }
    parent_realize(device, errp);
    /* A block is then translated for one address and one width, which its segments can know. */
    CPU(cpu)->tcg_cflags &= ~(CF_PCREL | CF_CLUSTER_MASK);
    CPU(cpu)->tcg_cflags |= cpu->core.width << CF_CLUSTER_SHIFT;
    caches_describe(&cpu->parent.env);
    qemu_register_reset(reset_machine, cpu);
    migration_register(&cpu->pmu);
}

static const Property properties[] = {
    DEFINE_PROP_STRING("cores", PmuCPU, cores_property),
    DEFINE_PROP_STRING("faults", PmuCPU, faults_property),
    DEFINE_PROP_STRING("nmi-log", PmuCPU, nmi_log_property),
};

static void class_init(ObjectClass *class, void *data)
{
    device_class_set_props(DEVICE_CLASS(class), properties);
    device_class_set_parent_realize(DEVICE_CLASS(class), realize, &parent_realize);
    resettable_class_set_parent_phases(RESETTABLE_CLASS(class), NULL, reset_hold, NULL,
                                       &parent_phases);
    X86_CPU_CLASS(class)->model_description = "A CPU with a modelled PMU";
}

/* The hooks take every CPU for one of ours. */
static void refuse_other_cpus(Notifier *notifier, void *data)
{
    if (first_cpu && !object_dynamic_cast(OBJECT(first_cpu), TYPE_PMU_CPU)) {
        error_report("this emulator has only bareperf's CPU models: leave out -cpu, and choose "
                     "one with `bareperf --model NAME emulate`");
        exit(EXIT_FAILURE);
    }
}

static void register_type(void)
{
    static const TypeInfo type = {
        .name = TYPE_PMU_CPU,
        .parent = X86_CPU_TYPE_NAME("max"),
        .instance_size = sizeof(PmuCPU),
        .class_init = class_init,
    };
    static Notifier machine_ready = {.notify = refuse_other_cpus};

    type_register_static(&type);
    qemu_add_machine_init_done_notifier(&machine_ready);
}

type_init(register_type)
