/*
 * A line editor with history, for a terminal of which nothing is known. It draws with printable
 * ASCII and backspaces alone, within 80 columns, and scrolls a longer line sideways.
 */
#ifndef KERNEL_SHELL_EDITOR_H
#define KERNEL_SHELL_EDITOR_H

#include "lib/base.h"

#define EDITOR_MAX_LINE 4095
#define EDITOR_HISTORY  32
#define EDITOR_COLUMNS  69 /* what is left of a row after the prompt */

struct editor_line {
    char text[EDITOR_MAX_LINE + 1];
    size_t length;
    bool too_long; /* it lost characters, and must not be run */
};

/* Starts out zeroed. */
struct editor {
    struct editor_line line;
    size_t cursor;

    /* The rest is the editor's own. */
    struct editor_line history[EDITOR_HISTORY], new_line;
    size_t remembered; /* lines ever put into the history */
    size_t recalled;   /* how far back the line comes from; 0 for the new line */
    enum {
        ESCAPE_NONE,
        ESCAPE_BEGUN,
        ESCAPE_NUMBER,
        ESCAPE_MODIFIERS,
    } escape;
    unsigned escape_number;
    bool after_return;
    struct editor_view {
        char cells[EDITOR_COLUMNS];
        size_t first;  /* the index in the line of the first cell */
        size_t length; /* of the cells in use */
        size_t cursor;
    } view;
    char output[EDITOR_MAX_LINE + 4 * EDITOR_COLUMNS + 1];
};

enum editor_event {
    EDITOR_EDITING,
    EDITOR_ENTERED,
    EDITOR_CANCELLED, /* ^C */
    EDITOR_CLOSED,    /* ^D on an empty line */
};

/* After any event but EDITOR_EDITING, editor_clear() comes before the next byte. */
enum editor_event editor_take(struct editor *editor, uint8_t byte);

/* Starts an empty line, just after a new prompt. */
void editor_clear(struct editor *editor);

/* What to send to bring the terminal up to date. It stays valid until the next call. */
const char *editor_draw(struct editor *editor);

/* The same for a line that is done with: all of it is shown, with the cursor at its end. */
const char *editor_draw_whole(struct editor *editor);

#endif
