#include "arch/screen_cells.h"

#include "arch/paging.h"
#include "arch/x86.h"
#include "lib/libc.h"

/* `info; stat` fits this many cells. The font is the largest that leaves them. */
#define WANTED_COLUMNS 100
#define WANTED_ROWS    45
#define LARGEST_SIDE   16384

#define VGA_GREY_ON_BLACK 0x0700
#define VGA_CRTC_INDEX    0x3d4
#define VGA_CURSOR_START  0x0a
#define VGA_CURSOR_OFF    0x20

struct font {
    unsigned width, height;
    const uint8_t *glyphs;
};

extern const uint8_t screen_font_8x16[], screen_font_12x24[];

static const struct font fonts[] = {{8, 16, screen_font_8x16}, {12, 24, screen_font_12x24}};

static struct {
    struct framebuffer mode;
    uint8_t *memory;
    unsigned pixel_size, scale;
    const struct font *font;
} display;

static void choose_font(void)
{
    display.font = &fonts[0];
    display.scale = 1;
    for (const struct font *font = fonts; font < fonts + COUNT_OF(fonts); font++) {
        unsigned scale = min_u64(display.mode.width / WANTED_COLUMNS / font->width,
                                 display.mode.height / WANTED_ROWS / font->height);

        if (scale * font->height >= display.scale * display.font->height) {
            display.font = font;
            display.scale = scale;
        }
    }
}

static void put_pixel(volatile uint8_t *at, uint32_t colour)
{
    if (display.pixel_size == 4)
        *(volatile uint32_t *)at = colour;
    else
        for (unsigned i = 0; i < display.pixel_size; i++)
            at[i] = colour >> 8 * i;
}

static void draw_glyph(unsigned column, unsigned row, char c)
{
    const struct font *font = display.font;
    size_t width = (size_t)font->width * display.scale, row_size = (font->width + 7) / 8;
    size_t height = (size_t)font->height * display.scale;
    const uint8_t *glyph = font->glyphs + (c - ' ') * row_size * font->height;
    uint32_t white = display.mode.red_mask | display.mode.green_mask | display.mode.blue_mask;

    for (size_t y = 0; y < height; y++) {
        const uint8_t *bits = glyph + y * font->height / height * row_size;
        uint8_t *at = display.memory + (row * height + y) * display.mode.pitch +
                      column * width * display.pixel_size;

        for (unsigned x = 0; x < font->width; x++)
            for (unsigned copy = 0; copy < display.scale; copy++, at += display.pixel_size)
                put_pixel(at, bits[x / 8] << x % 8 & 0x80 ? white : 0);
    }
}

void screen_cells_draw(unsigned column, unsigned row, char c)
{
    if (display.mode.kind == FRAMEBUFFER_RGB)
        draw_glyph(column, row, c);
    else
        ((volatile uint16_t *)(display.memory + (size_t)row * display.mode.pitch))[column] =
            VGA_GREY_ON_BLACK | c;
}

static bool makes_sense(const struct framebuffer *mode, unsigned pixel_size)
{
    return mode->kind != FRAMEBUFFER_NONE && mode->address && pixel_size >= 2 && pixel_size <= 4 &&
           mode->width <= LARGEST_SIDE && mode->height <= LARGEST_SIDE &&
           mode->pitch >= mode->width * pixel_size;
}

static struct grid open_text_mode(void)
{
    out16(VGA_CRTC_INDEX, VGA_CURSOR_OFF << 8 | VGA_CURSOR_START);
    for (unsigned row = 0; row < display.mode.height; row++)
        for (unsigned column = 0; column < display.mode.width; column++)
            screen_cells_draw(column, row, ' ');
    return (struct grid){display.mode.width, display.mode.height};
}

struct grid screen_cells_open(const struct framebuffer *framebuffer)
{
    bool is_text = framebuffer->kind == FRAMEBUFFER_VGA_TEXT;
    uint64_t size = (uint64_t)framebuffer->pitch * framebuffer->height;

    display.mode = *framebuffer;
    display.pixel_size = (framebuffer->bits_per_pixel + 7) / 8;
    if (!makes_sense(framebuffer, display.pixel_size))
        return (struct grid){0};
    display.memory = paging_map_physical(
        framebuffer->address, size, MAP_WRITE | (is_text ? MAP_UNCACHED : MAP_WRITE_COMBINING));
    if (!display.memory)
        return (struct grid){0};
    if (is_text)
        return open_text_mode();
    memset(display.memory, 0, size);
    choose_font();
    return (struct grid){framebuffer->width / display.scale / display.font->width,
                         framebuffer->height / display.scale / display.font->height};
}
