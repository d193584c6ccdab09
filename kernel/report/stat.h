/* The results of `stat`: records, and perf's text, CSV or JSON. */
#ifndef KERNEL_REPORT_STAT_H
#define KERNEL_REPORT_STAT_H

#include "kernel/measure/comparison.h"
#include "kernel/measure/expect.h"
#include "kernel/report/table.h"
#include "lib/format.h"

struct stat_result {
    struct measurement *cpus;        /* a list */
    const struct measurement *total; /* over several CPUs, or NULL */
    bool is_named;                   /* --name was given */
    bool per_cpu, together;
    const char *step_name; /* of what the workload does `step_count` times, or NULL */
    uint64_t step_count;
    bool repeated; /* -r was given */
    uint64_t repeats;
    const char *separator; /* -x */
    bool hides_events_of_metrics;
    const char *workload_words;
    bool json; /* -j */
};

/* Comes before the workload runs, so that a reader can keep its output apart from CSV or JSON. */
void report_stat_layout(const struct stat_result *result);

void report_stat_records(const struct stat_result *result);

/* The same kinds of record, for all the rounds of a workload of `compare`. */
void report_contender_records(const struct stat_result *layout, const struct contender *contender);

/* Unless `table` is NULL, plain text goes there, by way of report_stat_rows(). */
void report_stat_text(const struct stat_result *result, struct table *table);
void report_stat_rows(const struct stat_result *result, struct table *table);

/* Puts `figure` in the event's column, which is marked if it is modelled. */
void table_put_count(struct table *table, const char *event, const char *suffix,
                     enum pmu_generic generic, const char *figure);

/* A table has no room for why a count is a substitute or has no value. */
void note_on_count(const struct count *count, const char *region);

/* What stands in the place of a count that has no value. */
const char *count_marker(const struct count *count);

/* A ring that the user did not spell is shown as perf shows it. */
const char *ring_suffix(const struct count *count);

struct ratio_text median_text(const struct count *count);

/* What an expectation was held against. */
struct observation {
    const char *name;
    bool has_value, holds;
    struct ratio_text number;
    char text[112]; /* the same, for people */
};

void report_expectation(const struct stat_result *result, const struct expectation *expectation,
                        unsigned cpu, const struct observation *seen);

/* How many of a measurement's counts have rows. Records are made of all. */
static inline size_t shown_counts(const struct stat_result *result,
                                  const struct measurement *measurement)
{
    return result->hides_events_of_metrics ? measurement->asked_count : measurement->count;
}

/* Its mean, in the unit of count_unit(). */
struct ratio_text mean_text(const struct count *count, bool has_commas);

/* The mean of a region's count in each call. */
struct ratio_text per_call_text(const struct measurement *region, const struct count *count);

/* "u", "k" or "uk". */
const char *rings_name(unsigned rings);

/* Whether an event's figures come from the emulator's model of a CPU, not from counting. */
bool is_modelled(enum pmu_generic generic);

/* The fields of a record that say what kind of figure it has. `doubt` is why it is not `exact`. */
void json_kind_of_count(enum pmu_generic generic, bool has_value, bool exact, const char *doubt);

/* perf's "+- x%", without the sign. */
struct ratio_text spread_text(const struct statistics *statistics);

#endif
