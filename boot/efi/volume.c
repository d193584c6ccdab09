#include "boot/efi/program.h"

#include "boot/protocols.h"
#include "boot/uefi.h"
#include "lib/libc.h"
#include "lib/unicode.h"

#define ARCHIVE         "boot\\bareperf.cpio"
#define STICK_KERNEL    "boot\\bareperf.elf"
#define LONGEST_NAME    255 /* UTF-16 units, as on FAT */
#define BYTE_ORDER_MARK 0xfeff

/* More than fits on the stick. Another volume may hold anything, and `bareperf image` packs what
 * is larger. */
#define LARGEST_ROOT_FILE (64 * MIB)

/* Some firmware fails on larger transfers. */
#define TRANSFER_SIZE MIB

union entry {
    EFI_FILE_INFO info;
    char room[sizeof(EFI_FILE_INFO) + sizeof(CHAR16) * (LONGEST_NAME + 1)];
};

static EFI_FILE_HANDLE root;

bool volume_open(EFI_HANDLE device)
{
    EFI_FILE_IO_INTERFACE *volume = protocol_of(device, (EFI_GUID)SIMPLE_FILE_SYSTEM_PROTOCOL);

    return volume && volume->OpenVolume(volume, &root) == EFI_SUCCESS;
}

/* `move` is the file's Read or Write. */
static EFI_STATUS transfer(EFI_FILE_HANDLE file, EFI_FILE_READ move, uint8_t *data, uint64_t size)
{
    for (UINTN step; size; data += step, size -= step) {
        step = min_u64(size, TRANSFER_SIZE);

        EFI_STATUS status = move(file, &step, data);

        if (status != EFI_SUCCESS || !step)
            return status != EFI_SUCCESS ? status : EFI_DEVICE_ERROR;
    }
    return EFI_SUCCESS;
}

static uint64_t size_of(EFI_FILE_HANDLE file)
{
    union entry entry;
    UINTN size = sizeof(entry);

    return file->GetInfo(file, &(EFI_GUID)EFI_FILE_INFO_ID, &size, &entry) == EFI_SUCCESS
               ? entry.info.FileSize
               : UINT64_MAX;
}

static bool holds_saved_log(EFI_FILE_HANDLE file)
{
    char start[16];
    UINTN size = sizeof(start);
    bool is_log = file->Read(file, &size, start) == EFI_SUCCESS && uefi_is_saved_log(start, size);

    file->SetPosition(file, 0);
    return is_log;
}

/* The archive has no `name`. */
static void load(EFI_FILE_HANDLE file, const char *name, struct boot_info *boot)
{
    uint64_t size = size_of(file);

    if (size > (*name ? LARGEST_ROOT_FILE : 4 * GIB) || holds_saved_log(file))
        return;
    uint8_t *data = try_allocate(size, UINT64_MAX);

    if (data && transfer(file, file->Read, data, size) == EFI_SUCCESS)
        boot_add_module(boot, (uint64_t)data, size, name, strlen(name));
    else
        boot_refuse(boot, "cannot load '%s' from the volume: %s", *name ? name : ARCHIVE,
                    data ? "the firmware fails to read it" : "not enough memory");
}

static void load_path(CHAR16 *path, const char *name, struct boot_info *boot)
{
    EFI_FILE_HANDLE file;

    if (root->Open(root, &file, path, EFI_FILE_MODE_READ, 0) == EFI_SUCCESS) {
        load(file, name, boot);
        file->Close(file);
    }
}

bool volume_is_our_stick(void)
{
    EFI_FILE_HANDLE file;
    bool has_kernel =
        root->Open(root, &file, L"" STICK_KERNEL, EFI_FILE_MODE_READ, 0) == EFI_SUCCESS;

    if (has_kernel)
        file->Close(file);
    return has_kernel;
}

static void load_entry(CHAR16 *path, struct boot_info *boot)
{
    CHAR16 marked[1 + LONGEST_NAME] = {BYTE_ORDER_MARK};
    char name[TEXT_DECODED_SIZE(sizeof(marked))];
    size_t length = 0;

    for (; length < LONGEST_NAME && path[length]; length++)
        marked[1 + length] = path[length];
    if (text_decode(marked, sizeof(CHAR16) * (1 + length), name) && !uefi_is_litter(name))
        load_path(path, name, boot);
}

void volume_load_files(struct boot_info *boot)
{
    union entry entry;

    load_path(L"" ARCHIVE, "", boot);
    for (UINTN size = sizeof(entry); root->Read(root, &size, &entry) == EFI_SUCCESS && size;
         size = sizeof(entry))
        if (!(entry.info.Attribute & EFI_FILE_DIRECTORY))
            load_entry(entry.info.FileName, boot);
}

/* The firmware's names are UCS-2, which ends at U+FFFF. */
static void widen(const char *name, CHAR16 *wide)
{
    for (const char *end = name + strlen(name); name < end;) {
        uint32_t character = utf8_next(&name, end);

        *wide++ = character <= UINT16_MAX ? character : '_';
    }
    *wide = 0;
}

static enum volume_result result_of(EFI_STATUS status)
{
    if (status == EFI_WRITE_PROTECTED)
        return VOLUME_READ_ONLY;
    if (status == EFI_VOLUME_FULL)
        return VOLUME_FULL;
    return status == EFI_SUCCESS ? VOLUME_WRITTEN : VOLUME_FAILED;
}

static EFI_STATUS store(EFI_FILE_HANDLE file, const struct volume_write *write)
{
    EFI_STATUS status = file->SetPosition(file, write->offset);

    if (status == EFI_SUCCESS)
        status = transfer(file, file->Write, (uint8_t *)write->physical, write->size);
    return status == EFI_SUCCESS ? file->Flush(file) : status;
}

enum volume_result volume_write(const struct volume_write *write)
{
    CHAR16 path[sizeof(write->name)];
    EFI_FILE_HANDLE file;

    widen(write->name, path);
    if (write->create && root->Open(root, &file, path, EFI_FILE_MODE_READ, 0) == EFI_SUCCESS) {
        file->Close(file);
        return VOLUME_EXISTS;
    }
    EFI_STATUS status = root->Open(
        root, &file, path, EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE, 0);

    if (status == EFI_SUCCESS) {
        status = store(file, write);
        file->Close(file);
    }
    return result_of(status);
}
