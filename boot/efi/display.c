#include "boot/efi/program.h"

static EFI_PIXEL_BITMASK masks_of(const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *mode)
{
    if (mode->PixelFormat == PixelRedGreenBlueReserved8BitPerColor)
        return (EFI_PIXEL_BITMASK){0xff, 0xff00, 0xff0000, 0xff000000};
    if (mode->PixelFormat == PixelBlueGreenRedReserved8BitPerColor)
        return (EFI_PIXEL_BITMASK){0xff0000, 0xff00, 0xff, 0xff000000};
    return mode->PixelFormat == PixelBitMask ? mode->PixelInformation : (EFI_PIXEL_BITMASK){0};
}

/* False in a blit-only mode, which has no pixels to write to. */
static bool describe(const EFI_GRAPHICS_OUTPUT_PROTOCOL *output, struct framebuffer *framebuffer)
{
    const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *mode = output->Mode ? output->Mode->Info : NULL;
    EFI_PIXEL_BITMASK masks = mode ? masks_of(mode) : (EFI_PIXEL_BITMASK){0};
    uint32_t all = masks.RedMask | masks.GreenMask | masks.BlueMask | masks.ReservedMask;

    if (!all || !output->Mode->FrameBufferBase)
        return false;
    uint32_t bits = align_up(32 - __builtin_clz(all), 8);

    *framebuffer = (struct framebuffer){
        .kind = FRAMEBUFFER_RGB,
        .address = output->Mode->FrameBufferBase,
        .width = mode->HorizontalResolution,
        .height = mode->VerticalResolution,
        .pitch = mode->PixelsPerScanLine * bits / 8,
        .bits_per_pixel = bits,
        .red_mask = masks.RedMask,
        .green_mask = masks.GreenMask,
        .blue_mask = masks.BlueMask,
    };
    return true;
}

/* The mode stays as it is, since that is the one known to light the panel. Of several adapters, the
 * one that shows the firmware's console wins. */
void find_framebuffer(struct framebuffer *framebuffer)
{
    EFI_GUID graphics = EFI_GRAPHICS_OUTPUT_PROTOCOL_GUID;
    EFI_GUID console = {
        0xd3b36f2c, 0xd551, 0x11d4, {0x9a, 0x46, 0x00, 0x90, 0x27, 0x3f, 0xc1, 0x4d}};
    EFI_HANDLE *handles = NULL;
    UINTN count = 0;

    if (services->LocateHandleBuffer(ByProtocol, &graphics, NULL, &count, &handles) != EFI_SUCCESS)
        return;
    for (UINTN i = 0; i < count; i++) {
        const EFI_GRAPHICS_OUTPUT_PROTOCOL *output = protocol_of(handles[i], graphics);

        if (output && describe(output, framebuffer) && protocol_of(handles[i], console))
            break;
    }
    services->FreePool(handles);
}
