#include "kernel/machine/machine.h"

#include "arch/apic.h"
#include "arch/paging.h"
#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/consoles.h"
#include "kernel/machine/fault.h"
#include "kernel/machine/identity.h"
#include "kernel/machine/nodes.h"
#include "kernel/machine/saved_log.h"
#include "kernel/machine/settings.h"

struct settings settings;

static struct cpu boot_cpu;
static const struct boot_info *boot_info;

/* A crash before the log has begun must still leave a whole log. */
static void begin_crash_report(void)
{
    static bool crashed;

    if (crashed)
        halt_forever();
    crashed = true;
    log_abandon_line();
    if (!log_generation()) {
        consoles_open_fallback();
        machine_begin_log();
    }
}

static _Noreturn void crash(const struct fault *fault)
{
    begin_crash_report();
    machine_exit(log_fault(fault, NULL));
}

static const void *read_firmware_memory(uint64_t address, uint64_t size)
{
    return paging_map_physical(address, size, 0);
}

static void take_memory(struct boot_info *boot)
{
    memory_map_remove(&boot->memory, boot->kernel_physical, kernel_end - kernel_start);
    for (unsigned i = 0; i < boot->module_count; i++)
        memory_map_remove(&boot->memory, boot->modules[i].address, boot->modules[i].size);
    memory_init(&boot->memory);
    if (!paging_init(&boot->memory, boot->kernel_physical)) {
        begin_crash_report();
        machine_exit(
            log_error(STATUS_FAULT, "%s",
                      *boot->problem.text ? boot->problem.text : "the loader left no free memory"));
    }
}

void machine_init(struct boot_info *boot)
{
    boot_info = boot;
    traps_init(crash);
    cpu_init(&boot_cpu, 0);
    take_memory(boot);
    consoles_open_screen(&boot->framebuffer);
    saved_log_open(boot->write_volume);

    const uint8_t *rsdp = boot->has_rsdp ? boot->rsdp : acpi_find_rsdp(read_firmware_memory);

    if (rsdp)
        acpi_parse(read_firmware_memory, rsdp, &acpi);
    nodes_init();
    tsc_calibrate();
}

void machine_find_cpus(void)
{
    /* Resident firmware may know only the mode that it chose, and there is no way back. */
    apic_init(settings.x2apic && !boot_info->write_volume);
    smp_enumerate();
}

static void log_offline(unsigned cpu, const char *reason)
{
    log_note("CPU %u (APIC id %u) is left out: %s", cpu, smp_apic_id(cpu), reason);
    log_record("offline");
    json_number("cpu", cpu);
    json_string("reason", reason);
    json_end();
}

void machine_start_cpus(void)
{
    if (settings.x2apic && apic_page)
        log_note("apic=x2apic is not applied: %s", boot_info->write_volume
                                                       ? "`save` leaves the mode to the firmware"
                                                       : "this CPU refuses it");
    if (acpi.cpus_omitted)
        log_note("only the first %'d CPUs are used", MAX_CPUS);
    for (unsigned cpu = 1; cpu < smp_cpu_count() && !settings.cautious; cpu++) {
        memory_use_node(node_for_memory_of(cpu));

        const char *problem = smp_start(cpu);

        if (problem)
            log_offline(cpu, problem);
    }
    memory_use_node(node_for_memory_of(0));
}

const struct boot_info *machine_boot_info(void)
{
    return boot_info;
}
