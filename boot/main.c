/* Where the entries of boot/entry.asm arrive in C. */
#include "arch/paging.h"
#include "boot/protocols.h"

enum boot_protocol {
    PROTOCOL_MULTIBOOT2,
    PROTOCOL_PVH,
};

_Noreturn void boot_main(enum boot_protocol protocol, uint64_t information, uint64_t physical_base);

static struct boot_info boot;

static const void *read_low_memory(uint64_t address, uint64_t size)
{
    return address < 4 * GIB && size <= 4 * GIB - address ? direct_map(address) : NULL;
}

void boot_main(enum boot_protocol protocol, uint64_t information, uint64_t physical_base)
{
    boot.kernel_physical = physical_base;
    if (protocol == PROTOCOL_PVH)
        pvh_parse(read_low_memory, information, &boot);
    else
        multiboot2_parse(read_low_memory, information, &boot);
    kernel_main(&boot);
}
