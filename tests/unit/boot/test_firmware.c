/* The EFI program against firmware that behaves worse than OVMF can be made to. */
#include "tests/unit/physical.h"

#include "boot/efi/program.h"

#define STRIDE 48

static unsigned entries = 1, exits_tried;
static EFI_GRAPHICS_OUTPUT_PROTOCOL outputs[2];

static EFI_STATUS EFIAPI allocate_pages(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN pages,
                                        EFI_PHYSICAL_ADDRESS *address)
{
    (void)how, (void)type;
    assert_int_equal(exits_tried, 0);
    assert_true(pages * PAGE_SIZE <= sizeof(physical));
    *address = (uint64_t)physical;
    return EFI_SUCCESS;
}

/* Entry N is a free page at N MiB. The key is their number. */
static EFI_STATUS EFIAPI get_memory_map(UINTN *size, EFI_MEMORY_DESCRIPTOR *map, UINTN *key,
                                        UINTN *stride, UINT32 *version)
{
    bool fits = *size >= entries * STRIDE;

    *size = entries * STRIDE, *key = entries, *stride = STRIDE, *version = 1;
    for (unsigned i = 0; fits && i < entries; i++)
        *NextMemoryDescriptor(map, i * STRIDE) = (EFI_MEMORY_DESCRIPTOR){
            .Type = EfiConventionalMemory,
            .PhysicalStart = i * MIB,
            .NumberOfPages = 1,
            .Attribute = EFI_MEMORY_WB,
        };
    return fits ? EFI_SUCCESS : EFI_BUFFER_TOO_SMALL;
}

static EFI_STATUS EFIAPI exit_services(EFI_HANDLE image, UINTN key)
{
    (void)image;
    entries += ++exits_tried <= 3 ? 10 : 0;
    return key == entries ? EFI_SUCCESS : EFI_INVALID_PARAMETER;
}

static EFI_STATUS EFIAPI locate(EFI_LOCATE_SEARCH_TYPE how, EFI_GUID *protocol, VOID *key,
                                UINTN *count, EFI_HANDLE **handles)
{
    static EFI_HANDLE found[] = {&outputs[0], &outputs[1]};

    (void)how, (void)protocol, (void)key;
    *count = COUNT_OF(found), *handles = found;
    return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI free_pool(VOID *memory)
{
    (void)memory;
    return EFI_SUCCESS;
}

EFI_BOOT_SERVICES *services = &(EFI_BOOT_SERVICES){
    .AllocatePages = allocate_pages,
    .GetMemoryMap = get_memory_map,
    .ExitBootServices = exit_services,
    .LocateHandleBuffer = locate,
    .FreePool = free_pool,
};

void give_up(const char *reason)
{
    fail_msg("%s", reason);
    __builtin_unreachable();
}

void *protocol_of(EFI_HANDLE handle, EFI_GUID guid)
{
    (void)guid;
    return handle;
}

TEST(a_map_that_grows_under_the_exit_is_read_again_without_allocating)
{
    struct memory_map ram = {0};

    exit_boot_services(NULL, &ram);
    assert_int_equal(exits_tried, 4);
    assert_true(ram.count == 31 && map_has(&ram, 30 * MIB, 30 * MIB + PAGE_SIZE));
}

TEST(a_blit_only_display_is_passed_over)
{
    static EFI_GRAPHICS_OUTPUT_MODE_INFORMATION formats[] = {
        {0, 800, 600, PixelBltOnly, {0}, 800},
        {0, 1366, 768, PixelBitMask, {0x7c00, 0x3e0, 0x1f, 0}, 1376},
    };
    static EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE modes[] = {
        {.Info = &formats[0], .FrameBufferBase = GIB},
        {.Info = &formats[1], .FrameBufferBase = 256 * GIB},
    };
    struct framebuffer found = {0};

    outputs[0].Mode = &modes[0];
    find_framebuffer(&found);
    assert_int_equal(found.kind, FRAMEBUFFER_NONE);
    outputs[1].Mode = &modes[1];
    find_framebuffer(&found);
    assert_true(found.kind == FRAMEBUFFER_RGB && found.address == 256 * GIB);
    assert_true(found.bits_per_pixel == 16 && found.pitch == 2 * 1376 && found.red_mask == 0x7c00);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_that_grows_under_the_exit_is_read_again_without_allocating),
        cmocka_unit_test(a_blit_only_display_is_passed_over),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
