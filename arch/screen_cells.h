/* The display as a grid of characters, for arch/screen.c. */
#ifndef ARCH_SCREEN_CELLS_H
#define ARCH_SCREEN_CELLS_H

#include "arch/screen.h"

struct grid {
    unsigned columns, rows;
};

/* Blanks the display and chooses a font for its size. The grid is empty if it cannot be used. */
struct grid screen_cells_open(const struct framebuffer *framebuffer);

/* `c` is printable ASCII. */
void screen_cells_draw(unsigned column, unsigned row, char c);

#endif
