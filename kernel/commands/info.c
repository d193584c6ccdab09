#include "kernel/report/info.h"
#include "arch/memory.h"
#include "arch/smp.h"
#include "kernel/measure/counters.h"
#include "kernel/report/cpuid.h"
#include "kernel/request/command.h"

struct info_command {
    bool with_cpuid;
};

#define OPTIONS struct info_command
#include "kernel/commands/info.def"

struct probed {
    struct pmu pmu;
    enum pmu_access access;
};

static void probe_cpu(void *result)
{
    struct pmu pmu;

    counters_open(&pmu, false);
    enum pmu_access access = counters_access(&pmu);

    report_pmu_record(&pmu, access);
    *(struct probed *)result = (struct probed){pmu, access};
    counters_close(&pmu);
}

/* The probe lifts firmware's limit on the leaves. */
static void dump_cpuid(void *unused)
{
    struct pmu pmu;

    (void)unused;
    counters_open(&pmu, false);
    report_cpuid_records();
    counters_close(&pmu);
}

static bool alike(const struct pmu *a, const struct pmu *b)
{
    return a->caps.core == b->caps.core && a->caps.core_type == b->caps.core_type &&
           a->caps.model == b->caps.model && a->caps.counters == b->caps.counters &&
           a->caps.usable == b->caps.usable && a->cause == b->cause && a->dead == b->dead &&
           a->firmware == b->firmware;
}

static void describe_kinds(const struct probed *cpus, bool with_cpuid)
{
    struct cpu_set described = {0};

    for (unsigned first = 0; first < smp_cpu_count(); first++) {
        struct cpu_set kind = {0};

        if (!smp_is_online(first) || cpu_set_has(&described, first))
            continue;
        for (unsigned cpu = first; cpu < smp_cpu_count(); cpu++) {
            if (smp_is_online(cpu) && alike(&cpus[first].pmu, &cpus[cpu].pmu)) {
                cpu_set_add(&kind, cpu);
                cpu_set_add(&described, cpu);
            }
        }
        report_pmu_text(&cpus[first].pmu, cpus[first].access, &kind);
        if (with_cpuid)
            smp_call(first, dump_cpuid, NULL);
    }
}

static enum status run_info(int argc, char **argv)
{
    struct probed *cpus = SCRATCH_ARRAY(struct probed, smp_cpu_count());
    enum status status = STATUS_UNAVAILABLE;
    struct info_command info = {0};
    struct problem problem;
    int first = options_parse(&info_usage, argc, argv, &info, &problem);

    if (first < 0)
        return log_bad_request(&problem);
    if (first < argc)
        return log_error(STATUS_BAD_REQUEST, "info takes no argument such as '%.60s'", argv[first]);
    if (!cpus)
        return log_out_of_memory("the CPUs");
    report_machine_text();
    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++) {
        if (!smp_is_online(cpu))
            continue;
        smp_call(cpu, probe_cpu, &cpus[cpu]);
        if (!pmu_cause_text(&cpus[cpu].pmu))
            status = STATUS_OK;
    }
    describe_kinds(cpus, info.with_cpuid);
    return status;
}

COMMAND(info, run_info);
