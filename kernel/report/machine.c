#include "kernel/report/machine.h"

#include "arch/apic.h"
#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/machine.h"
#include "kernel/machine/symbols.h"
#include "lib/libc.h"
#include "lib/string.h"

static const char *cpu_brand(void)
{
    static char brand[3 * sizeof(struct cpuid) + 1];

    for (unsigned i = 0; i < 3; i++) {
        struct cpuid part = cpuid_checked(0x80000002 + i, 0);

        memcpy(brand + i * sizeof(part), &part, sizeof(part));
    }
    for (size_t length = strlen(brand); length && is_blank(brand[length - 1]); length--)
        brand[length - 1] = '\0';
    return skip_blanks(brand);
}

static uint64_t free_memory(void)
{
    const struct memory_map *ram = &machine_boot_info()->memory;
    uint64_t size = 0;

    for (unsigned i = 0; i < ram->count; i++)
        size += ram->ranges[i].end - ram->ranges[i].start;
    return size;
}

static const char *apic_mode(void)
{
    if (!apic_present())
        return "none";
    return apic_page ? "xapic" : "x2apic";
}

static unsigned paging_levels(void)
{
    return read_cr4() & CR4_LA57 ? 5 : 4;
}

void report_machine(void)
{
    log_begin();
    log_record("machine");
    json_string("origin", machine_origin());
    json_string("hypervisor", *cpu_hypervisor() ? cpu_hypervisor() : NULL);
    json_string("boot", machine_boot_info()->path);
    json_number("cpus", smp_cpu_count());
    json_string("version", BAREPERF_VERSION);
    json_string("build_id", kernel_build_id());
    json_string("brand", cpu_brand());
    json_number("memory", free_memory());
    json_string("apic", apic_mode());
    json_number("paging_levels", paging_levels());
    json_number("tsc_hz", tsc_rate().hz);
    json_string("tsc_source", tsc_rate().source);
    json_end();
}

void report_machine_text(void)
{
    log_text("bareperf %s, booted by %s\n", BAREPERF_VERSION, machine_boot_info()->path);
    log_text("  origin     %s", machine_origin());
    if (*cpu_hypervisor())
        log_text(" (%s)", cpu_hypervisor());
    if (machine_is_emulated())
        log_text(": all but instructions and branches is modelled");
    log_text("\n  processor  %s\n", cpu_brand());
    log_text("  machine    %u CPU%s, %'lu MiB free, APIC %s, %u-level paging\n", smp_cpu_count(),
             smp_cpu_count() == 1 ? "" : "s", free_memory() / MIB, apic_mode(), paging_levels());
    if (tsc_rate().hz)
        log_text("  TSC        %s MHz, from the %s\n", format_ratio(tsc_rate().hz, 1000000, 1).text,
                 tsc_rate().source);
    else
        log_text("  TSC        rate unknown: counts are given without times\n");
}

void report_cpu_left_out(unsigned cpu, const char *reason)
{
    log_note("CPU %u (APIC id %u) is left out: %s", cpu, smp_apic_id(cpu), reason);
    log_record("offline");
    json_number("cpu", cpu);
    json_string("reason", reason);
    json_end();
}
