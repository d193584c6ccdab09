/* A table of text whose cells come one by one, and whose columns are known only at the end. */
#ifndef KERNEL_REPORT_TABLE_H
#define KERNEL_REPORT_TABLE_H

#include "lib/arena.h"

/* Columns are in this order, and then in that of their first cells. */
enum column_kind {
    COLUMN_PARAMETER,
    COLUMN_LABEL,
    COLUMN_NUMBER,
    COLUMN_REMARK,
};

struct table {
    char heading[400];
    bool has_rough_time;
    bool has_modelled; /* a figure marked with MODELLED_MARK */

    struct arena all, free;
    struct column *columns;
    struct table_row *first_row, *last_row;
    size_t cells_left_out;
};

#define MODELLED_MARK "*"

/* It takes its scratch memory now, and so outlasts that of the results. False: there is none. */
bool table_create(struct table *table);

/* The row starts with the benchmark's parameters. A table that is nearly full is printed first. */
void table_add_row(struct table *table);

void table_put(struct table *table, enum column_kind kind, const char *heading, const char *pattern,
               ...) PRINTF_LIKE(4, 5);

/* Prints the rows, if there are any, and drops them. */
void table_print(struct table *table);

#endif
