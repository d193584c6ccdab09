/* Where the entries of boot/entry.asm arrive in C. */
#include "arch/alarm.h"
#include "arch/apic.h"
#include "arch/paging.h"
#include "boot/handoff.h"
#include "boot/protocols.h"

enum boot_protocol {
    PROTOCOL_MULTIBOOT2,
    PROTOCOL_PVH,
    PROTOCOL_MULTIBOOT1,
};

_Noreturn void boot_main(enum boot_protocol protocol, uint64_t information, uint64_t physical_base);
_Noreturn void boot_main_efi(const struct handoff *handoff);

static struct boot_info boot;

static struct {
    uint64_t bridge;
    volume_writer *write_volume;
} firmware;

static const void *read_low_memory(uint64_t address, uint64_t size)
{
    return address < 4 * GIB && size <= 4 * GIB - address ? direct_map(address) : NULL;
}

void boot_main(enum boot_protocol protocol, uint64_t information, uint64_t physical_base)
{
    boot.kernel_physical = physical_base;
    if (protocol == PROTOCOL_PVH)
        pvh_parse(read_low_memory, information, &boot);
    else if (protocol == PROTOCOL_MULTIBOOT1)
        multiboot1_parse(read_low_memory, information, &boot);
    else
        multiboot2_parse(read_low_memory, information, &boot);
    kernel_main(&boot);
}

/*
 * The other CPUs stay parked in the kernel's memory, which the firmware never gets back. Its file
 * drivers do not need them, and an INIT would leave them deaf to SMIs.
 */
static enum volume_result write_through_firmware(const struct volume_write *write)
{
    uint64_t tables = read_cr3();

    cpu_reset_vector_state();
    alarm_release();
    apic_return_to_firmware();
    write_cr3(firmware.bridge);

    enum volume_result result = firmware.write_volume(write);

    write_cr3(tables);
    apic_take_from_firmware();
    return result;
}

void boot_main_efi(const struct handoff *handoff)
{
    boot = handoff->boot;
    boot.path = "efi";
    firmware.bridge = handoff->bridge;
    firmware.write_volume = handoff->write_volume;
    boot.write_volume = firmware.write_volume ? write_through_firmware : NULL;
    kernel_main(&boot);
}
