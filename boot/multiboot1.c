/* The information of Multiboot 0.6.96, which is all that iPXE can pass on BIOS. */
#include "boot/protocols.h"

#include "lib/string.h"

#define HAS_COMMAND_LINE BIT(2)
#define HAS_MODULES      BIT(3)
#define HAS_MEMORY_MAP   BIT(6)

#define MEMORY_RAM 1

/* The BIOS data area: the video mode, and that of 80 by 25 in colour. */
#define VIDEO_MODE_ADDRESS 0x449
#define VIDEO_MODE_TEXT    3
#define VGA_TEXT_ADDRESS   0xb8000

struct PACKED information {
    uint32_t flags, lower_memory, upper_memory, boot_device, command_line;
    uint32_t module_count, modules, symbols[4], memory_map_size, memory_map;
};

struct PACKED module_entry {
    uint32_t start, end, text, reserved;
};

struct PACKED memory_entry {
    uint32_t rest_size;
    uint64_t address, size;
    uint32_t type;
};

/* The loader puts the kernel's own name first. */
static void read_command_line(physical_reader *read, uint64_t address, struct boot_info *boot)
{
    const size_t limit = 2 * BOOT_MAX_COMMAND_LINE;
    const char *text = read(address, limit);
    size_t start = 0;

    while (text && start < BOOT_MAX_COMMAND_LINE && text[start] && !is_blank(text[start]))
        start++;
    if (text)
        boot_set_command_line(boot, text + start, limit - start);
}

/* Their names are URLs, so each is taken as an archive of files, or else as the request. */
static void read_modules(physical_reader *read, const struct information *info,
                         struct boot_info *boot)
{
    const struct module_entry *modules = read(info->modules, info->module_count * sizeof(*modules));

    for (uint32_t i = 0; modules && i < info->module_count; i++)
        if (modules[i].end >= modules[i].start)
            boot_add_module(boot, modules[i].start, modules[i].end - modules[i].start, "", 0);
}

static void read_memory_map(const uint8_t *map, uint64_t size, struct boot_info *boot)
{
    for (enum memory_pass pass = MEMORY_ADD_USABLE; pass < MEMORY_PASSES; pass++) {
        for (uint64_t at = 0; at + sizeof(struct memory_entry) <= size;) {
            const struct memory_entry *entry = (const void *)(map + at);

            memory_map_enter(&boot->memory, pass, entry->type == MEMORY_RAM, entry->address,
                             entry->size);
            at += sizeof(entry->rest_size) + entry->rest_size;
        }
    }
}

void multiboot1_parse(physical_reader *read, uint64_t address, struct boot_info *boot)
{
    const struct information *info = read(address, sizeof(*info));
    const uint8_t *map =
        info && info->flags & HAS_MEMORY_MAP ? read(info->memory_map, info->memory_map_size) : NULL;
    const uint8_t *video_mode = read(VIDEO_MODE_ADDRESS, 1);

    boot->path = "ipxe-bios";
    if (!map) {
        boot_refuse(boot, "the loader's multiboot information is damaged or has no memory map");
        return;
    }
    if (info->flags & HAS_COMMAND_LINE)
        read_command_line(read, info->command_line, boot);
    if (info->flags & HAS_MODULES)
        read_modules(read, info, boot);
    read_memory_map(map, info->memory_map_size, boot);
    if (video_mode && *video_mode == VIDEO_MODE_TEXT)
        boot->framebuffer =
            (struct framebuffer){FRAMEBUFFER_VGA_TEXT, VGA_TEXT_ADDRESS, .width = 80,
                                 .height = 25,         .pitch = 2 * 80,  .bits_per_pixel = 16};
}
