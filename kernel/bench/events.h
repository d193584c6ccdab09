/* The events of one `bench`, from its options and its configuration files. In scratch memory. */
#ifndef KERNEL_BENCH_EVENTS_H
#define KERNEL_BENCH_EVENTS_H

#include "kernel/bench/config.h"
#include "kernel/bench/options.h"
#include "kernel/measure/plan.h"

struct bench_events {
    struct word_list lists; /* in perf's syntax: those of -fixed_counters, then those of -e */
    struct config_line *lines;
    size_t line_count;
    size_t bad_lines; /* those that name no event; they are reported, and the rest are counted */
};

/* Reads the configuration files, which needs no PMU. Errors are reported. */
enum status bench_events_read(struct bench_events *events, const struct bench_options *options);

/* Appends the files' events to a plan that was parsed from `events->lists`. */
enum status bench_events_append(const struct bench_events *events, const struct pmu_caps *caps,
                                struct plan *plan);

/* The line of event `index` of that plan if it reads an MSR, else NULL. */
const struct config_line *bench_event_msr_line(const struct bench_events *events,
                                               const struct plan *plan, size_t index);

/* What the text calls event `index` of that plan, which for -fixed_counters is not perf's name. */
const char *bench_event_label(const struct bench_options *options, const struct plan *plan,
                              size_t index);

#endif
