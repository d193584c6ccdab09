/* The boot information of the Multiboot2 specification, section 3.6. */
#include "boot/protocols.h"

enum tag_type {
    TAG_END = 0,
    TAG_COMMAND_LINE = 1,
    TAG_MODULE = 3,
    TAG_MEMORY_MAP = 6,
    TAG_FRAMEBUFFER = 8,
    TAG_EFI32_SYSTEM_TABLE = 11,
    TAG_EFI64_SYSTEM_TABLE = 12,
    TAG_ACPI_OLD = 14,
    TAG_ACPI_NEW = 15,
};

#define TAG_HEADER_SIZE      8
#define MEMORY_AVAILABLE     1
#define FRAMEBUFFER_TYPE_RGB 1
#define FRAMEBUFFER_TYPE_EGA 2

/* GRUB puts quotes round a name with a blank in it, and a backslash before \, ' and ". */
static size_t unquote(const uint8_t *text, size_t size, char *name, size_t room)
{
    size_t length = 0;

    for (size_t i = 0; i < size && text[i] && length < room; i++) {
        if (text[i] == '\\' && i + 1 < size)
            name[length++] = text[++i];
        else if (text[i] != '"')
            name[length++] = text[i];
    }
    return length;
}

static void read_module(const uint8_t *body, size_t size, struct boot_info *boot)
{
    if (size < 8)
        return;
    uint64_t start = load_le(body, 4), end = load_le(body + 4, 4);
    char name[sizeof(boot->modules[0].name)];
    size_t length = unquote(body + 8, size - 8, name, sizeof(name));

    boot_add_module(boot, start, end > start ? end - start : 0, name, length);
}

static void read_memory_map(const uint8_t *body, size_t size, struct boot_info *boot)
{
    uint64_t stride = size >= 8 ? load_le(body, 4) : 0;

    if (stride < 20)
        return;
    for (enum memory_pass pass = MEMORY_ADD_USABLE; pass < MEMORY_PASSES; pass++)
        for (uint64_t at = 8; at + stride <= size; at += stride)
            memory_map_enter(&boot->memory, pass, load_le(body + at + 16, 4) == MEMORY_AVAILABLE,
                             load_le(body + at, 8), load_le(body + at + 8, 8));
}

/* A colour is given as its position and its size in bits. */
static uint32_t colour_mask(const uint8_t *colour)
{
    return colour[0] + colour[1] <= 32 ? (BIT(colour[1]) - 1) << colour[0] : 0;
}

static void read_framebuffer(const uint8_t *body, size_t size, struct framebuffer *screen)
{
    if (size < 22)
        return;
    screen->address = load_le(body, 8);
    screen->pitch = load_le(body + 8, 4);
    screen->width = load_le(body + 12, 4);
    screen->height = load_le(body + 16, 4);
    screen->bits_per_pixel = body[20];
    if (body[21] == FRAMEBUFFER_TYPE_EGA) {
        screen->kind = FRAMEBUFFER_VGA_TEXT;
    } else if (body[21] == FRAMEBUFFER_TYPE_RGB && size >= 30) {
        screen->kind = FRAMEBUFFER_RGB;
        screen->red_mask = colour_mask(body + 24);
        screen->green_mask = colour_mask(body + 26);
        screen->blue_mask = colour_mask(body + 28);
    }
}

static void read_tag(uint32_t type, const uint8_t *body, size_t size, struct boot_info *boot)
{
    if (type == TAG_COMMAND_LINE)
        boot_set_command_line(boot, (const char *)body, size);
    else if (type == TAG_MODULE)
        read_module(body, size, boot);
    else if (type == TAG_MEMORY_MAP)
        read_memory_map(body, size, boot);
    else if (type == TAG_FRAMEBUFFER)
        read_framebuffer(body, size, &boot->framebuffer);
    else if (type == TAG_EFI32_SYSTEM_TABLE || type == TAG_EFI64_SYSTEM_TABLE)
        boot->path = "grub-uefi";
    else if (type == TAG_ACPI_NEW || (type == TAG_ACPI_OLD && !boot->has_rsdp))
        boot_set_rsdp(boot, body, size);
}

void multiboot2_parse(physical_reader *read, uint64_t address, struct boot_info *boot)
{
    const uint8_t *header = read(address, 8);
    uint64_t total = header ? load_le(header, 4) : 0;
    const uint8_t *tags = read(address, total);

    boot->path = "grub-bios";
    for (uint64_t at = 8; tags && at + TAG_HEADER_SIZE <= total;) {
        uint64_t type = load_le(tags + at, 4), size = load_le(tags + at + 4, 4);

        if (type == TAG_END)
            return;
        if (size < TAG_HEADER_SIZE || at + size > total)
            break;
        read_tag(type, tags + at + TAG_HEADER_SIZE, size - TAG_HEADER_SIZE, boot);
        at += align_up(size, 8);
    }
    boot_refuse(boot, "the loader's multiboot2 information is damaged");
}
