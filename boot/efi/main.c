#include "boot/efi/program.h"

#include "boot/protocols.h"
#include "boot/uefi.h"
#include "lib/cpio.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"
#include "lib/unicode.h"

#define CONF_NAME       "bareperf.conf"
#define TIME_TO_READ_US 10000000

static const EFI_GUID shell_parameters = {
    0x752f3136, 0x4e16, 0x4fdc, {0xa2, 0x2a, 0xe5, 0xf4, 0x68, 0x12, 0xf4, 0xca}};

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table);

EFI_BOOT_SERVICES *services;
static EFI_SYSTEM_TABLE *system_table;
static EFI_HANDLE own_handle;

void give_up(const char *reason)
{
    char line[160];

    for (const char *c = format(line, sizeof(line), "bareperf: %s\r\n", reason); *c; c++)
        system_table->ConOut->OutputString(system_table->ConOut, (CHAR16[]){*c, 0});
    services->Stall(TIME_TO_READ_US);
    for (;;)
        services->Exit(own_handle, EFI_LOAD_ERROR, 0, NULL);
}

void *protocol_of(EFI_HANDLE handle, EFI_GUID guid)
{
    void *protocol = NULL;

    return services->HandleProtocol(handle, &guid, &protocol) == EFI_SUCCESS ? protocol : NULL;
}

/* A section of this program's PE file, or NULL. `name` is padded to eight bytes. */
static const char *find_section(const char *base, const char name[8], uint64_t *size)
{
    const char *header = base + load_le(base + 0x3c, 4);
    const char *section = header + 24 + load_le(header + 20, 2);

    for (uint64_t left = load_le(header + 6, 2); left; left--, section += 40) {
        *size = load_le(section + 8, 4);
        if (memcmp(section, name, 8) == 0)
            return base + load_le(section + 12, 4);
    }
    return NULL;
}

/* A program that `bareperf image` has filled takes nothing from the volume. */
static void gather_inputs(const EFI_LOADED_IMAGE *self, bool has_volume, struct boot_info *boot)
{
    uint64_t size = 0;
    const char *section = find_section(self->ImageBase, ".cmdline", &size);

    if (section)
        boot_set_command_line(boot, section, size);
    else if (self->LoadOptions)
        uefi_read_load_options(self->LoadOptions, self->LoadOptionsSize,
                               protocol_of(own_handle, shell_parameters), boot);
    section = find_section(self->ImageBase, ".initrd", &size);
    if (section)
        boot_add_module(boot, (uint64_t)section, size, "", 0);
    else if (has_volume)
        volume_load_files(boot);
}

/* As in the kernel, a later file hides an earlier one. */
static struct cpio_member find_conf(const struct boot_info *boot)
{
    struct cpio_member conf = {0}, member;

    for (unsigned i = 0; i < boot->module_count; i++) {
        const struct boot_module *module = &boot->modules[i];
        const uint8_t *data = (const uint8_t *)module->address;

        if (same_name(module->name, CONF_NAME))
            conf = (struct cpio_member){module->name, data, module->size};
        for (size_t at = 0;
             !*module->name && cpio_next(data, module->size, &at, &member) == CPIO_MEMBER;)
            if (same_name(base_name(member.name), CONF_NAME))
                conf = member;
    }
    return conf;
}

static bool request_saves(const struct boot_info *boot)
{
    struct cpio_member conf = find_conf(boot);
    uint64_t room = TEXT_DECODED_SIZE(MAX_REQUEST_SIZE), size = sizeof(struct words) + 2 * room;
    struct words *words = allocate(size);

    words->storage = (char *)(words + 1);

    char *text = words->storage + room;
    struct settings given = {0};
    struct request_survey of_conf = {0};

    if (conf.size && conf.size <= MAX_REQUEST_SIZE && text_decode(conf.data, conf.size, text))
        of_conf = uefi_survey_request(text, words, &given);
    struct request_survey of_line = uefi_survey_request(boot->command_line, words, &given);

    release(words, size);
    /* A resident firmware keeps the APIC's mode as it is. */
    return (of_line.has_commands ? of_line : of_conf).saves ||
           (!given.no_autosave && !given.x2apic && volume_is_our_stick());
}

/* ACPI 2.0's pointer is preferred, since only that reaches tables above 4 GiB. */
static void find_rsdp(struct boot_info *boot)
{
    static const EFI_GUID worst_first[] = {ACPI_TABLE_GUID, ACPI_20_TABLE_GUID};
    const EFI_CONFIGURATION_TABLE *tables = system_table->ConfigurationTable;

    for (size_t kind = 0; kind < COUNT_OF(worst_first); kind++)
        for (UINTN i = 0; i < system_table->NumberOfTableEntries; i++)
            if (memcmp(&tables[i].VendorGuid, &worst_first[kind], sizeof(EFI_GUID)) == 0)
                boot_set_rsdp(boot, tables[i].VendorTable, ACPI_RSDP_SIZE);
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table)
{
    system_table = table;
    services = table->BootServices;
    own_handle = image;
    services->SetWatchdogTimer(0, 0, 0, NULL);

    const EFI_LOADED_IMAGE *self = protocol_of(image, (EFI_GUID)LOADED_IMAGE_PROTOCOL);
    struct handoff *handoff = allocate(sizeof(*handoff));
    struct boot_info *boot = &handoff->boot;

    if (!self)
        give_up("the firmware does not say where it loaded this program");
    bool has_volume = volume_open(self->DeviceHandle);

    kernel_load(handoff);
    gather_inputs(self, has_volume, boot);
    find_rsdp(boot);
    find_framebuffer(&boot->framebuffer);
    if (has_volume && request_saves(boot)) {
        borrow_memory(&boot->memory);
        handoff->write_volume = firmware_suspend();
    } else {
        exit_boot_services(image, &boot->memory);
    }
    kernel_enter(handoff);
}
