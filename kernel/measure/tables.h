/*
 * The vendors' events and metrics, from a file that scripts/event_tables/binary.py has written. It
 * has a head, its licence, the events as pmu_load_tables() takes them, and the metrics.
 */
#ifndef KERNEL_MEASURE_TABLES_H
#define KERNEL_MEASURE_TABLES_H

#include "lib/problem.h"
#include "pmu/events/events.h"

#define TABLES_FILE "bareperf.tables"

struct listed_metric {
    const char *name, *expression, *threshold;
    const char *scale_and_unit; /* such as "100%" */
    const char *groups;         /* between semicolons */
    const char *description;
    const char *sampled_events; /* that would find the cause, between semicolons */
};

struct tables {
    struct pmu_loaded_tables loaded;
    const struct pmu_event_tables *events; /* the linked-in ones too */
    const struct metrics_head *metrics;    /* NULL without the file */
};

/* The present command's. */
extern struct tables tables;

/* Once for each command that names events. It may take scratch memory. */
bool tables_open(struct problem *problem);

/* `file` is aligned to 8 bytes. False if it is damaged. */
bool tables_read(struct tables *read, const void *file, size_t size);

/* This kind of core's, one by one. False past the last. */
bool tables_metric(const struct tables *from, const char *list_title, size_t index,
                   struct listed_metric *metric);

#endif
