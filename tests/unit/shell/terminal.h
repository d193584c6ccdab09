/* One row of a dumb terminal, which judges what the editor draws. */
#ifndef TESTS_UNIT_SHELL_TERMINAL_H
#define TESTS_UNIT_SHELL_TERMINAL_H

#include <string.h>

#include "kernel/shell/editor.h"

struct row {
    char cells[EDITOR_MAX_LINE + 1];
    size_t cursor, reach;
};

/* False for a byte that is neither printable ASCII nor a backspace that stays off the prompt. */
static inline bool row_receive(struct row *row, const char *bytes)
{
    for (; *bytes; bytes++) {
        if (*bytes == '\b' && row->cursor)
            row->cursor--;
        else if (*bytes >= ' ' && *bytes <= '~')
            row->cells[row->cursor++] = *bytes;
        else
            return false;
        row->reach = max_u64(row->reach, row->cursor);
    }
    return true;
}

/* Whether the row is `line` from byte `first`, as far as `columns` go, and blank after that. */
static inline bool row_shows(const struct row *row, const struct editor_line *line, size_t first,
                             size_t columns)
{
    size_t length = min_u64(line->length - first, columns);

    for (size_t i = 0; i < max_u64(length, row->reach); i++) {
        char expected = i < length ? line->text[first + i] : ' ';

        if (row->cells[i] != (expected & 0x80 ? '?' : expected))
            return false;
    }
    return row->reach <= columns && strlen(line->text) == line->length;
}

/* Types a byte, draws if asked, and returns whether the row is then what a user should see. */
static inline bool row_follows(struct row *row, struct editor *editor, uint8_t byte, bool draw)
{
    if (editor_take(editor, byte) == EDITOR_EDITING)
        return !draw ||
               (row_receive(row, editor_draw(editor)) && row->cursor <= editor->cursor &&
                row_shows(row, &editor->line, editor->cursor - row->cursor, EDITOR_COLUMNS));
    bool whole = row_receive(row, editor_draw_whole(editor)) &&
                 row_shows(row, &editor->line, 0, EDITOR_MAX_LINE) &&
                 row->cursor == editor->line.length;

    editor_clear(editor);
    memset(row, 0, sizeof(*row));
    return whole;
}

#endif
