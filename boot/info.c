#include "boot/protocols.h"

#include "lib/format.h"
#include "lib/libc.h"

void boot_set_command_line(struct boot_info *boot, const char *text, size_t limit)
{
    size_t length = 0;

    while (length < limit && text[length])
        length++;
    if (length >= sizeof(boot->command_line))
        boot_refuse(boot, "the command line is longer than 4,095 bytes: use bareperf.conf");
    else
        format(boot->command_line, sizeof(boot->command_line), "%.*s", (int)length, text);
}

void boot_add_module(struct boot_info *boot, uint64_t address, uint64_t size, const char *name,
                     size_t limit)
{
    if (boot->module_count == BOOT_MAX_MODULES) {
        boot_refuse(boot, "more than 256 files came with the boot: move those that are not needed "
                          "into a folder");
        return;
    }
    struct boot_module *module = &boot->modules[boot->module_count++];

    module->address = address;
    module->size = size;
    format(module->name, sizeof(module->name), "%.*s", (int)min_u64(limit, sizeof(module->name)),
           name);
}

void boot_set_rsdp(struct boot_info *boot, const void *rsdp, size_t size)
{
    memcpy(boot->rsdp, rsdp, min_u64(size, sizeof(boot->rsdp)));
    boot->has_rsdp = true;
}
