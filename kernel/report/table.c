#include "kernel/report/table.h"

#include "arch/memory.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/log.h"
#include "lib/format.h"
#include "lib/libc.h"

#define LARGEST_TABLE (8 * MIB)
#define MEMORY_SHARE  32
#define CELL_SIZE     320
#define GAP           2

struct column {
    const char *heading;
    enum column_kind kind;
    size_t width;
    const struct table_row *filled_in; /* the latest row that has a cell in it */
    struct column *next;
};

struct cell {
    const struct column *column;
    const char *text;
    struct cell *next;
};

struct table_row {
    struct cell *cells;
    struct table_row *next;
};

bool table_create(struct table *table)
{
    *table = (struct table){0};
    bool is_made = memory_arena(&table->all, MEMORY_SHARE, LARGEST_TABLE);

    table->free = table->all;
    return is_made;
}

/* In characters of UTF-8. */
static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* A heading that comes twice in a row gets two columns. */
static struct column *find_column(struct table *table, enum column_kind kind, const char *heading)
{
    struct column **place = &table->columns;

    for (; *place && (*place)->kind <= kind; place = &(*place)->next)
        if ((*place)->kind == kind && (*place)->filled_in != table->last_row &&
            strcmp((*place)->heading, heading) == 0)
            return *place;
    struct column *column = arena_take(&table->free, sizeof(*column));

    if (!column || !(heading = arena_copy_text(&table->free, heading)))
        return NULL;
    *column = (struct column){heading, kind, width_of(heading), .next = *place};
    return *place = column;
}

void table_put(struct table *table, enum column_kind kind, const char *heading, const char *pattern,
               ...)
{
    struct column *column = find_column(table, kind, heading);
    struct cell *cell = arena_take(&table->free, sizeof(*cell));
    char text[CELL_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    format_list(text, sizeof(text), pattern, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if (*c == '\n' || *c == '\t')
            *c = ' ';
    if (!column || !cell || !(cell->text = arena_copy_text(&table->free, text))) {
        table->cells_left_out++;
        return;
    }
    cell->column = column;
    cell->next = table->last_row->cells;
    table->last_row->cells = cell;
    column->filled_in = table->last_row;
    column->width = max_u64(column->width, width_of(text));
}

void table_add_row(struct table *table)
{
    if (table->free.end - table->free.next < (table->all.end - table->all.next) / 4)
        table_print(table);
    struct table_row *row = arena_take(&table->free, sizeof(*row));

    *(table->last_row ? &table->last_row->next : &table->first_row) = row;
    table->last_row = row;
    for (size_t i = 0; i < benchmark.parameters.count; i++)
        table_put(table, COLUMN_PARAMETER, benchmark.parameters.list[i].name, "%s",
                  benchmark.parameters.list[i].value);
}

static const char *text_in(const struct table_row *row, const struct column *column)
{
    for (const struct cell *cell = row->cells; cell; cell = cell->next)
        if (cell->column == column)
            return cell->text;
    return "";
}

/* The headings, if `row` is NULL. No line ends in blanks. */
static void print_row(const struct table *table, const struct table_row *row)
{
    int blanks = 1;

    for (const struct column *column = table->columns; column; column = column->next) {
        const char *text = row ? text_in(row, column) : column->heading;
        bool is_on_left = column->kind == COLUMN_LABEL || column->kind == COLUMN_REMARK;
        int padding = (int)(column->width - width_of(text));

        blanks += is_on_left ? 0 : padding;
        if (*text) {
            log_text("%*s%s", blanks, "", text);
            blanks = 0;
        }
        blanks += GAP + (is_on_left ? padding : 0);
    }
    log_text("\n");
}

void table_print(struct table *table)
{
    if (!table->first_row)
        return;
    log_text("\n %s:\n\n", table->heading);
    print_row(table, NULL);
    for (const struct table_row *row = table->first_row; row; row = row->next)
        print_row(table, row);
    if (table->has_modelled)
        log_text("\n " MODELLED_MARK " modelled by the emulator, not measured%s\n",
                 table->has_rough_time ? "; the time is rough without cycles" : "");
    log_text("\n");
    if (table->cells_left_out)
        log_note("%'zu cells did not fit the table, and are only in the records",
                 table->cells_left_out);
    table->free = table->all;
    table->columns = NULL;
    table->first_row = table->last_row = NULL;
    table->cells_left_out = 0;
}
