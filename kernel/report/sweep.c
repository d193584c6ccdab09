#include "kernel/report/sweep.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"

static void sweep_record(const struct sweep *sweep, const struct word_list *names)
{
    log_result("sweep");
    json_number("points", sweep->points);
    json_begin_array("names");
    for (size_t i = 0; i < names->count; i++)
        json_string(NULL, names->words[i]);
    json_end_array();
    json_end();
}

void report_sweep(const struct sweep *sweep, struct table *table)
{
    const char *name = benchmark.name;

    sweep_record(sweep, &(struct word_list){&name, 1});
    format(table->heading, sizeof(table->heading), "Performance counter stats for '%s' (%s)", name,
           machine_origin());
}

void report_sweep_of_comparisons(const struct sweep *sweep, const struct word_list *names,
                                 struct table *table)
{
    if (sweep->parameters.count)
        sweep_record(sweep, names);
    format(table->heading, sizeof(table->heading), "Comparison of %zu workloads (%s)", names->count,
           machine_origin());
}

void report_outcome(enum status status)
{
    log_result("outcome");
    json_benchmark();
    json_number("status", status);
    json_end();
}
