/* Xen's hvm_start_info, which QEMU passes to a kernel that has a PVH note. */
#include "boot/protocols.h"

#define START_INFO_MAGIC 0x336ec578
#define MEMORY_RAM       1

struct PACKED start_info {
    uint32_t magic, version, flags, module_count;
    uint64_t modules, command_line, rsdp, memory_map;
    uint32_t memory_map_entries, reserved;
};

struct PACKED module_entry {
    uint64_t address, size, command_line, reserved;
};

struct PACKED memory_entry {
    uint64_t address, size;
    uint32_t type, reserved;
};

static void read_modules(physical_reader *read, const struct start_info *info,
                         struct boot_info *boot)
{
    const struct module_entry *modules = read(info->modules, info->module_count * sizeof(*modules));

    for (uint32_t i = 0; modules && i < info->module_count; i++) {
        size_t limit = sizeof(boot->modules[0].name);
        const char *name = modules[i].command_line ? read(modules[i].command_line, limit) : NULL;

        boot_add_module(boot, modules[i].address, modules[i].size, name ? name : "", limit);
    }
}

static void read_memory_map(physical_reader *read, const struct start_info *info,
                            struct boot_info *boot)
{
    const struct memory_entry *map =
        read(info->memory_map, info->memory_map_entries * sizeof(*map));

    for (enum memory_pass pass = MEMORY_ADD_USABLE; map && pass < MEMORY_PASSES; pass++)
        for (uint32_t i = 0; i < info->memory_map_entries; i++)
            memory_map_enter(&boot->memory, pass, map[i].type == MEMORY_RAM, map[i].address,
                             map[i].size);
}

void pvh_parse(physical_reader *read, uint64_t address, struct boot_info *boot)
{
    const struct start_info *info = read(address, sizeof(*info));

    boot->path = "direct";
    if (!info || info->magic != START_INFO_MAGIC || info->version < 1) {
        boot_refuse(boot, "the loader's PVH information is damaged or has no memory map");
        return;
    }
    const char *text = info->command_line ? read(info->command_line, BOOT_MAX_COMMAND_LINE) : NULL;
    const void *rsdp = info->rsdp ? read(info->rsdp, ACPI_RSDP_SIZE) : NULL;

    if (text)
        boot_set_command_line(boot, text, BOOT_MAX_COMMAND_LINE);
    if (rsdp)
        boot_set_rsdp(boot, rsdp, ACPI_RSDP_SIZE);
    read_modules(read, info, boot);
    read_memory_map(read, info, boot);
}
