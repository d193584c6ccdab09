/* What loaders and UEFI firmware hand over. The first byte chooses the parser. */
#include "boot/protocols.h"
#include "boot/uefi.h"
#include "tests/fuzz/physical.h"

static bool is_sound(const struct boot_info *boot)
{
    const struct memory_range *ranges = boot->memory.ranges;

    for (unsigned i = 0; i < boot->memory.count; i++)
        for (unsigned j = 0; j < i; j++)
            if (ranges[i].start < ranges[j].end && ranges[j].start < ranges[i].end)
                return false;
    for (unsigned i = 0; i < boot->module_count; i++)
        if (!memchr(boot->modules[i].name, 0, sizeof(boot->modules[i].name)))
            return false;
    return memchr(boot->command_line, 0, sizeof(boot->command_line));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct boot_info boot;

    if (size < 2)
        return 0;
    memset(&boot, 0, sizeof(boot));
    physical_fill(data + 1, size - 1);
    if (data[0] % 8 == 4)
        multiboot1_parse(physical_read, 0, &boot);
    else if (data[0] % 4 == 0)
        multiboot2_parse(physical_read, 0, &boot);
    else if (data[0] % 4 == 1)
        pvh_parse(physical_read, 0, &boot);
    else if (data[0] % 4 == 2)
        uefi_read_memory_map(data + 2, size - 2, data[1], data[0] & 4, &boot.memory);
    else
        uefi_read_load_options(data + 1, size - 1, data[0] & 4, &boot);
    if (!is_sound(&boot))
        abort();
    return 0;
}
