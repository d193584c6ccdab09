/* A scrolling text display on a framebuffer or in VGA text mode. It never reads video memory. */
#ifndef ARCH_SCREEN_H
#define ARCH_SCREEN_H

#include "lib/base.h"

struct framebuffer {
    enum {
        FRAMEBUFFER_NONE,
        FRAMEBUFFER_VGA_TEXT,
        FRAMEBUFFER_RGB,
    } kind;
    uint64_t address;
    uint32_t width, height; /* pixels, or characters in text mode */
    uint32_t pitch;         /* bytes from one row to the next */
    uint32_t bits_per_pixel;
    uint32_t red_mask, green_mask, blue_mask;
};

/* Maps and clears the display. False if there is none, or its description makes no sense. */
bool screen_open(const struct framebuffer *framebuffer);

/* UTF-8, of which all but ASCII shows as `?`. Scrolling jumps several lines, which saves drawing.
 */
void screen_write(const char *bytes, size_t size);

/* Brings back the lines that the last jump took away, so that the display is full. */
void screen_settle(void);

#endif
