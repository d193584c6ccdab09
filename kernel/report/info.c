#include "kernel/report/info.h"

#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/machine/machine.h"
#include "kernel/machine/nodes.h"
#include "kernel/measure/counters.h"

static unsigned reported_in[MAX_CPUS];

static unsigned general_count(uint32_t slots)
{
    return pmu_slot_count(slots & PMU_GENERAL_SLOTS);
}

static unsigned fixed_count(uint32_t slots)
{
    return pmu_slot_count(slots & PMU_FIXED_SLOTS);
}

static const char *core_type(const struct pmu_caps *caps)
{
    if (caps->core_type == PMU_CORE_TYPE_ONLY)
        return NULL;
    return caps->core_type == PMU_CORE_TYPE_ATOM ? "E-core" : "P-core";
}

static void json_slots(const char *name, uint32_t slots)
{
    json_begin_array(name);
    PMU_FOR_EACH_SLOT (slot, slots)
        json_string(NULL, pmu_slot_name(slot));
    json_end_array();
}

void report_pmu_record(const struct pmu *pmu, enum pmu_access access)
{
    const struct pmu_caps *caps = &pmu->caps;
    char finding[PMU_FINDING_SIZE];

    reported_in[cpu_current()->index] = log_generation();
    log_result("pmu");
    json_number("cpu", cpu_current()->index);
    json_bool("usable", !pmu_cause_text(pmu));
    json_string("reason", pmu_cause_text(pmu));
    json_number("general", general_count(caps->counters));
    json_number("general_width", caps->general_width);
    json_number("fixed", fixed_count(caps->counters));
    json_number("fixed_width", caps->fixed_width);
    json_number("general_usable", general_count(caps->usable));
    json_number("fixed_usable", fixed_count(caps->usable));
    json_number("version", caps->version);
    json_string("vendor", caps->vendor_id);
    json_number("family", caps->family);
    json_number("model", caps->model);
    json_number("stepping", caps->stepping);
    json_string("core", caps->core_name);
    json_string("core_type", core_type(caps));
    json_string("access", pmu_access_name(access));
    json_slots("firmware", pmu->firmware);
    json_slots("dead", pmu->dead);
    json_begin_array("findings");
    for (unsigned i = 0; pmu_finding(pmu, i, finding); i++)
        json_string(NULL, finding);
    json_end_array();
    json_end();
}

void report_pmu_if_new(const struct pmu *pmu)
{
    unsigned cpu = cpu_current()->index;
    char finding[PMU_FINDING_SIZE];

    if (reported_in[cpu] == log_generation())
        return;
    report_pmu_record(pmu, counters_access(pmu));
    for (unsigned i = 0; pmu_finding(pmu, i, finding); i++)
        log_note("CPU %u: %s", cpu, finding);
}

static void print_cpu_list(const struct cpu_set *cpus)
{
    const char *separator = "";

    for (unsigned first = 0, last; first < smp_cpu_count(); first = last + 1) {
        last = first;
        if (!cpu_set_has(cpus, first))
            continue;
        while (last + 1 < smp_cpu_count() && cpu_set_has(cpus, last + 1))
            last++;
        log_text("%s%u", separator, first);
        if (last > first)
            log_text("-%u", last);
        separator = ",";
    }
}

static void print_node(unsigned node)
{
    struct cpu_set cpus = {0};

    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++)
        if (node_of_cpu(cpu) == node)
            cpu_set_add(&cpus, cpu);
    log_text("  node %-5u %'lu MiB free, %s", node_number(node), memory_of_node(node) / MIB,
             cpus.count ? "CPU " : "no CPU");
    print_cpu_list(&cpus);
    log_text("\n");
}

void report_machine_text(void)
{
    log_text("bareperf %s, booted by %s\n", BAREPERF_VERSION, machine_boot_info()->path);
    log_text("  origin     %s", machine_origin());
    if (*cpu_hypervisor())
        log_text(" (%s)", cpu_hypervisor());
    if (machine_is_emulated())
        log_text(": all but instructions and branches is modelled");
    log_text("\n  processor  %s\n", machine_brand());
    log_text("  machine    %u CPU%s, %'lu MiB free, APIC %s, %u-level paging\n", smp_cpu_count(),
             smp_cpu_count() == 1 ? "" : "s", machine_free_memory() / MIB, machine_apic_mode(),
             machine_paging_levels());
    for (unsigned node = 0; nodes_count() > 1 && node < nodes_count(); node++)
        print_node(node);
    if (tsc_rate().hz)
        log_text("  TSC        %s MHz, from the %s\n", format_ratio(tsc_rate().hz, 1000000, 1).text,
                 tsc_rate().source);
    else
        log_text("  TSC        rate unknown: counts are given without times\n");
}

static void print_counters(const char *kind, unsigned count, unsigned usable, unsigned width)
{
    if (!count)
        return;
    log_text("  %-10s %u counters of %u bits", kind, count, width);
    if (usable != count)
        log_text(", %u usable", usable);
    log_text("\n");
}

void report_pmu_text(const struct pmu *pmu, enum pmu_access access, const struct cpu_set *cpus)
{
    const struct pmu_caps *caps = &pmu->caps;
    char finding[PMU_FINDING_SIZE];

    log_text("CPU ");
    print_cpu_list(cpus);
    log_text(": %s", caps->core_name);
    if (core_type(caps))
        log_text(" %s", core_type(caps));
    log_text(" (%s, family %#x, model %#x, stepping %u)\n", caps->vendor_id, caps->family,
             caps->model, caps->stepping);
    if (caps->features & PMU_HAS_AMD_REGISTERS)
        log_text("  PMU        %s%s\n",
                 caps->features & PMU_HAS_PERFCTR_CORE ? "PerfCtrCore" : "legacy counters",
                 caps->features & PMU_HAS_GLOBAL_CONTROL ? " with PerfMonV2" : "");
    else if (caps->counters)
        log_text("  PMU        architectural, version %u\n", caps->version);
    if (access)
        log_text("  access     %s\n", pmu_access_text(access));
    print_counters("general", general_count(caps->counters), general_count(caps->usable),
                   caps->general_width);
    print_counters("fixed", fixed_count(caps->counters), fixed_count(caps->usable),
                   caps->fixed_width);
    for (unsigned i = 0; pmu_finding(pmu, i, finding); i++)
        log_text("  note       %s\n", finding);
    if (pmu_cause_text(pmu))
        log_text("  unusable   %s\n", pmu_cause_text(pmu));
}
