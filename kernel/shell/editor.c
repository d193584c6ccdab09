#include "kernel/shell/editor.h"

#include "lib/libc.h"
#include "lib/string.h"

#define CONTROL(letter) ((letter)&0x1f)

enum key {
    KEY_NONE = 0,
    KEY_HOME = CONTROL('A'),
    KEY_LEFT = CONTROL('B'),
    KEY_CANCEL = CONTROL('C'),
    KEY_DELETE_OR_CLOSE = CONTROL('D'),
    KEY_END = CONTROL('E'),
    KEY_RIGHT = CONTROL('F'),
    KEY_BACKSPACE = CONTROL('H'),
    KEY_ERASE_TO_END = CONTROL('K'),
    KEY_DOWN = CONTROL('N'),
    KEY_UP = CONTROL('P'),
    KEY_ERASE_TO_START = CONTROL('U'),
    KEY_ERASE_WORD = CONTROL('W'),
    KEY_ESCAPE = CONTROL('['),
    KEY_RUBOUT = 0x7f,
    KEY_DELETE = 0x100,
};

/* The last byte and the number of ESC [ ... and ESC O ..., from VT100, VT220 and rxvt. */
static const struct {
    uint8_t final;
    unsigned number;
    enum key key;
} sequences[] = {
    {'A', 0, KEY_UP},   {'B', 0, KEY_DOWN}, {'C', 0, KEY_RIGHT},  {'D', 0, KEY_LEFT},
    {'H', 0, KEY_HOME}, {'F', 0, KEY_END},  {'~', 1, KEY_HOME},   {'~', 7, KEY_HOME},
    {'~', 4, KEY_END},  {'~', 8, KEY_END},  {'~', 3, KEY_DELETE},
};

static unsigned decode_sequence(struct editor *editor, uint8_t byte)
{
    if (byte < '@') {
        if (!is_digit(byte))
            editor->escape = ESCAPE_MODIFIERS;
        else if (editor->escape == ESCAPE_NUMBER)
            editor->escape_number = min_u64(editor->escape_number * 10 + byte - '0', UINT16_MAX);
        return KEY_NONE;
    }
    editor->escape = ESCAPE_NONE;
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (sequences[i].final == byte &&
            (byte != '~' || sequences[i].number == editor->escape_number))
            return sequences[i].key;
    return KEY_NONE;
}

/* A character or an `enum key`. A control character ends any unfinished sequence. */
static unsigned decode(struct editor *editor, uint8_t byte)
{
    bool is_second_half = editor->after_return && (byte == '\n' || byte == '\0');

    editor->after_return = byte == '\r';
    if (byte < ' ' || byte == KEY_RUBOUT) {
        editor->escape = byte == KEY_ESCAPE ? ESCAPE_BEGUN : ESCAPE_NONE;
        return is_second_half ? KEY_NONE : byte;
    }
    if (editor->escape == ESCAPE_NONE)
        return byte;
    if (editor->escape != ESCAPE_BEGUN)
        return decode_sequence(editor, byte);
    editor->escape = byte == '[' || byte == 'O' ? ESCAPE_NUMBER : ESCAPE_NONE;
    editor->escape_number = 0;
    return editor->escape == ESCAPE_NONE ? byte : KEY_NONE;
}

static void insert(struct editor *editor, char c)
{
    struct editor_line *line = &editor->line;
    char *place = line->text + editor->cursor;

    if (line->length == EDITOR_MAX_LINE) {
        line->too_long = true;
        return;
    }
    memmove(place + 1, place, ++line->length - editor->cursor++);
    *place = c;
}

static void erase(struct editor *editor, size_t start, size_t end)
{
    struct editor_line *line = &editor->line;

    memmove(line->text + start, line->text + end, line->length - end + 1);
    line->length -= end - start;
    line->too_long &= line->length > 0;
    editor->cursor = start;
}

static size_t start_of_word(const char *text, size_t position)
{
    while (position && is_blank(text[position - 1]))
        position--;
    while (position && !is_blank(text[position - 1]))
        position--;
    return position;
}

static struct editor_line *earlier_line(struct editor *editor, size_t back)
{
    return back ? &editor->history[(editor->remembered - back) % EDITOR_HISTORY]
                : &editor->new_line;
}

/* A step forward from the new line wraps round to a `back` that is out of range. */
static void recall(struct editor *editor, size_t back)
{
    if (back > min_u64(editor->remembered, EDITOR_HISTORY))
        return;
    if (!editor->recalled)
        editor->new_line = editor->line;
    editor->recalled = back;
    editor->line = *earlier_line(editor, back);
    editor->cursor = editor->line.length;
}

static void remember(struct editor *editor)
{
    const char *text = editor->line.text;

    if (*skip_blanks(text) &&
        (!editor->remembered || strcmp(text, earlier_line(editor, 1)->text) != 0))
        editor->history[editor->remembered++ % EDITOR_HISTORY] = editor->line;
}

static void edit(struct editor *editor, unsigned key)
{
    size_t cursor = editor->cursor, length = editor->line.length;
    size_t left = cursor - (cursor > 0), right = cursor + (cursor < length);

    if (key == KEY_HOME || key == KEY_END)
        editor->cursor = key == KEY_HOME ? 0 : length;
    else if (key == KEY_LEFT || key == KEY_RIGHT)
        editor->cursor = key == KEY_LEFT ? left : right;
    else if (key == KEY_UP || key == KEY_DOWN)
        recall(editor, key == KEY_UP ? editor->recalled + 1 : editor->recalled - 1);
    else if (key == KEY_BACKSPACE || key == KEY_RUBOUT)
        erase(editor, left, cursor);
    else if (key == KEY_DELETE || key == KEY_DELETE_OR_CLOSE)
        erase(editor, cursor, right);
    else if (key == KEY_ERASE_TO_START)
        erase(editor, 0, cursor);
    else if (key == KEY_ERASE_TO_END)
        erase(editor, cursor, length);
    else if (key == KEY_ERASE_WORD)
        erase(editor, start_of_word(editor->line.text, cursor), cursor);
    else if (key >= ' ' || key == '\t')
        insert(editor, key == '\t' ? ' ' : key);
}

enum editor_event editor_take(struct editor *editor, uint8_t byte)
{
    unsigned key = decode(editor, byte);

    if (key == '\r' || key == '\n') {
        remember(editor);
        return EDITOR_ENTERED;
    }
    if (key == KEY_CANCEL)
        return EDITOR_CANCELLED;
    if (key == KEY_DELETE_OR_CLOSE && !editor->line.length)
        return EDITOR_CLOSED;
    edit(editor, key);
    return EDITOR_EDITING;
}

void editor_clear(struct editor *editor)
{
    erase(editor, 0, editor->line.length);
    editor->recalled = 0;
    editor->view = (struct editor_view){0};
}

/* How wide a byte of UTF-8 is, only the terminal knows. */
static char cell_for(char c)
{
    return (uint8_t)c < 0x80 ? c : '?';
}

/* Moves left with backspaces, and right by sending again what is there. */
static char *move_to(struct editor_view *view, size_t column, char *out)
{
    for (; view->cursor > column; view->cursor--)
        *out++ = '\b';
    while (view->cursor < column)
        *out++ = view->cells[view->cursor++];
    return out;
}

/* Shows the line from `first`, and puts the terminal's cursor on `cursor`. */
static char *update(struct editor *editor, size_t first, size_t cursor, char *out)
{
    struct editor_view *view = &editor->view;
    size_t length = min_u64(editor->line.length - first, EDITOR_COLUMNS);

    for (size_t column = 0; column < max_u64(length, view->length); column++) {
        char cell = column < length ? cell_for(editor->line.text[first + column]) : ' ';

        if (column >= view->length || view->cells[column] != cell) {
            view->cells[column] = cell;
            out = move_to(view, column + 1, move_to(view, column, out));
        }
    }
    out = move_to(view, cursor - first, out);
    view->first = first;
    view->length = length;
    return out;
}

const char *editor_draw(struct editor *editor)
{
    size_t first = editor->view.first, cursor = editor->cursor;

    if (editor->line.length <= EDITOR_COLUMNS)
        first = 0;
    else if (cursor <= first || cursor > first + EDITOR_COLUMNS)
        first = cursor - min_u64(cursor, EDITOR_COLUMNS / 2);
    *update(editor, first, cursor, editor->output) = '\0';
    return editor->output;
}

const char *editor_draw_whole(struct editor *editor)
{
    size_t shown = min_u64(editor->line.length, EDITOR_COLUMNS);
    char *out = update(editor, 0, shown, editor->output);

    while (shown < editor->line.length)
        *out++ = cell_for(editor->line.text[shown++]);
    *out = '\0';
    return editor->output;
}
