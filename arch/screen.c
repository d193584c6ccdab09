#include "arch/screen.h"

#include "arch/memory.h"
#include "arch/screen_cells.h"
#include "lib/libc.h"

#define TAB_WIDTH 8

/* Lines are numbered from the first ever written. */
static struct {
    struct grid grid;
    char *lines; /* a ring of the last grid.rows */
    char *shown; /* what the display has in each cell */
    uint64_t top, line;
    unsigned column;
} screen;

static char *line_at(uint64_t number)
{
    return screen.lines + number % screen.grid.rows * screen.grid.columns;
}

static void show(unsigned column, unsigned row, char c)
{
    char *shown = &screen.shown[row * screen.grid.columns + column];

    if (*shown != c)
        screen_cells_draw(column, row, *shown = c);
}

/* Puts the current line in `last_row`, or as near to that as there are lines before it. */
static void scroll_to(unsigned last_row)
{
    screen.top = screen.line - min_u64(screen.line, last_row);
    for (unsigned row = 0; row < screen.grid.rows; row++) {
        const char *text = screen.top + row <= screen.line ? line_at(screen.top + row) : NULL;

        for (unsigned column = 0; column < screen.grid.columns; column++)
            show(column, row, text ? text[column] : ' ');
    }
}

static void new_line(void)
{
    screen.column = 0;
    memset(line_at(++screen.line), ' ', screen.grid.columns);
    if (screen.line - screen.top == screen.grid.rows)
        scroll_to(screen.grid.rows * 2 / 3);
}

static void put_printable(char c)
{
    if (screen.column == screen.grid.columns)
        new_line();
    line_at(screen.line)[screen.column] = c;
    show(screen.column++, screen.line - screen.top, c);
}

static void put(unsigned char c)
{
    bool starts_other_character = c >= 0xc0;

    if (c == '\n')
        new_line();
    else if (c == '\b')
        screen.column -= screen.column > 0;
    else if (c == '\t')
        for (unsigned blanks = TAB_WIDTH - screen.column % TAB_WIDTH; blanks; blanks--)
            put_printable(' ');
    else if (c >= ' ' && c <= '~')
        put_printable(c);
    else if (starts_other_character)
        put_printable('?');
}

/* Else the last pixels wait in a write-combining buffer, and drain inside a measuring window. */
static void drain_stores(void)
{
    __asm__ volatile("sfence" : : : "memory");
}

bool screen_open(const struct framebuffer *framebuffer)
{
    struct grid grid = screen_cells_open(framebuffer);
    size_t cells = (size_t)grid.columns * grid.rows;
    char *memory = cells ? memory_permanent(2 * cells) : NULL;

    if (!memory)
        return false;
    memset(memory, ' ', 2 * cells);
    screen = (typeof(screen)){.grid = grid, .lines = memory, .shown = memory + cells};
    return true;
}

void screen_write(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        put(bytes[i]);
    drain_stores();
}

void screen_settle(void)
{
    scroll_to(screen.grid.rows - 1);
    drain_stores();
}
