/* Framebuffers that QEMU does not offer, with a font in which each row of a glyph is its code. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "arch/paging.h"
#include "arch/screen.h"

#define COLUMNS 10
#define ROWS    6

uint8_t screen_font_8x16[95 * 16], screen_font_12x24[95 * 48];

static struct framebuffer mode;
static uint8_t *pixels, cells[2 * COLUMNS * ROWS];

void *paging_map_physical(uint64_t physical, uint64_t size, unsigned flags)
{
    assert_true(physical == 256 * GIB && flags & MAP_WRITE_COMBINING);
    free(pixels);
    return pixels = malloc(size);
}

void *memory_permanent(uint64_t size)
{
    assert_int_equal(size, sizeof(cells));
    return cells;
}

static bool open_with(unsigned bits, uint32_t pitch, uint32_t red, uint32_t green, uint32_t blue)
{
    for (size_t i = 16; i < sizeof(screen_font_8x16); i++)
        screen_font_8x16[i] = i / 16;
    mode = (struct framebuffer){
        FRAMEBUFFER_RGB, 256 * GIB, 8 * COLUMNS + 3, 16 * ROWS + 5, pitch, bits, red, green, blue};
    return screen_open(&mode);
}

/* The display's rows, each ended by `|`. Any other colour than black and `white` fails. */
static const char *shown(uint32_t white)
{
    static char text[ROWS * (COLUMNS + 1) + 1];
    unsigned size = (mode.bits_per_pixel + 7) / 8;
    char *out = text;

    for (unsigned row = 0; row < ROWS; row++) {
        for (unsigned column = 0; column < COLUMNS; column++) {
            unsigned code = 0;

            for (unsigned x = 8 * column; x < 8 * column + 8; x++) {
                uint32_t colour = load_le(pixels + (16 * row + 15) * mode.pitch + x * size, size);

                assert_true(colour == 0 || colour == white);
                code = 2 * code + (colour == white);
            }
            *out++ = ' ' + code;
        }
        while (out > text && out[-1] == ' ')
            out--;
        *out++ = '|';
    }
    *out = '\0';
    return text;
}

static void print(const char *text)
{
    screen_write(text, strlen(text));
}

TEST(every_pixel_size_and_stride_shows_the_same)
{
    static const uint32_t formats[][5] = {{15, 200, 0x7c00, 0x3e0, 0x1f},
                                          {24, 251, 0xff0000, 0xff00, 0xff},
                                          {32, 512, 0xff00, 0xff0000, 0xff000000}};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const uint32_t *f = formats[i];

        assert_true(open_with(f[0], f[1], f[2], f[3], f[4]));
        print("gr\xc3\xb6\xc3\x9f"
              "er\r\na\tb\r\n0123456789wrap\r\nabx\bc");
        assert_string_equal(shown(f[2] | f[3] | f[4]), "gr??er|a       b|0123456789|wrap|abc||");
    }
}

TEST(scrolling_jumps_and_settling_fills_the_display)
{
    assert_true(open_with(16, 200, 0xf800, 0x7e0, 0x1f));
    print("1\n2\n3\n4\n5\n6\n7");
    assert_string_equal(shown(0xffff), "3|4|5|6|7||");
    screen_settle();
    assert_string_equal(shown(0xffff), "2|3|4|5|6|7|");
}

TEST(a_description_that_makes_no_sense_is_no_display)
{
    assert_false(open_with(32, 100, 1, 2, 4));
    assert_false(open_with(8, 200, 1, 2, 4));
    assert_false(screen_open(&(struct framebuffer){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_size_and_stride_shows_the_same),
        cmocka_unit_test(scrolling_jumps_and_settling_fills_the_display),
        cmocka_unit_test(a_description_that_makes_no_sense_is_no_display),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
