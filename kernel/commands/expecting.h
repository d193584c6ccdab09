/* --expect: what each test is about, and whether it holds. */
#ifndef KERNEL_COMMANDS_EXPECTING_H
#define KERNEL_COMMANDS_EXPECTING_H

#include "kernel/measure/context.h"
#include "kernel/metric/metrics.h"
#include "kernel/report/stat.h"
#include "kernel/request/usage.h"

struct tests {
    struct word_list texts; /* from the options */
    struct test *list;
};

bool tests_parse(struct tests *tests, struct problem *problem);

/* These find what the tests name, and report what is not there. `metrics` may be NULL. */
enum status tests_find_events(struct tests *tests, const struct context *context,
                              const struct metric_set *metrics);
enum status tests_find_regions(struct tests *tests, const struct regions *regions);

/* Reports each, on every CPU. */
enum status tests_judge(const struct tests *tests, const struct stat_result *result);

#endif
