#include "kernel/machine/identity.h"

#include "arch/apic.h"
#include "arch/smp.h"
#include "arch/tsc.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/machine.h"
#include "kernel/machine/settings.h"
#include "kernel/machine/symbols.h"
#include "lib/libc.h"
#include "lib/string.h"

#define QEMU_WITHOUT_KVM "TCGTCGTCGTCG"

bool machine_is_emulated(void)
{
    return settings.emulated || strcmp(cpu_hypervisor(), QEMU_WITHOUT_KVM) == 0;
}

const char *machine_origin(void)
{
    if (machine_is_emulated())
        return "emulator";
    return *cpu_hypervisor() ? "hypervisor" : "hardware";
}

const char *machine_brand(void)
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

uint64_t machine_free_memory(void)
{
    const struct memory_map *ram = &machine_boot_info()->memory;
    uint64_t size = 0;

    for (unsigned i = 0; i < ram->count; i++)
        size += ram->ranges[i].end - ram->ranges[i].start;
    return size;
}

const char *machine_apic_mode(void)
{
    if (!apic_present())
        return "none";
    return apic_page ? "xapic" : "x2apic";
}

unsigned machine_paging_levels(void)
{
    return read_cr4() & CR4_LA57 ? 5 : 4;
}

void machine_begin_log(void)
{
    log_begin();
    log_record("machine");
    json_string("origin", machine_origin());
    json_string("hypervisor", *cpu_hypervisor() ? cpu_hypervisor() : NULL);
    json_string("boot", machine_boot_info()->path);
    json_number("cpus", smp_cpu_count());
    json_string("version", BAREPERF_VERSION);
    json_string("build_id", kernel_build_id());
    json_string("brand", machine_brand());
    json_number("memory", machine_free_memory());
    json_string("apic", machine_apic_mode());
    json_number("paging_levels", machine_paging_levels());
    json_number("tsc_hz", tsc_rate().hz);
    json_string("tsc_source", tsc_rate().source);
    json_end();
}
