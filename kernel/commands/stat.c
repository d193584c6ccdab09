#include "kernel/commands/counting.h"
#include "kernel/commands/sweeping.h"
#include "kernel/measure/rehearsal.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"

#define SEVEN_EVENTS                                                                               \
    "instructions,cycles,ref-cycles,cache-references,cache-misses,branches,branch-misses"

#define OPTIONS struct counting
#include "kernel/commands/stat.def"

static enum status stat_at_point(int argc, char **argv, struct table *table)
{
    struct counting stat = {.job = {.warmup = WARM_UP_IF_NEEDED, .default_events = SEVEN_EVENTS}};
    struct problem problem;
    int first = options_parse(&stat_usage, argc, argv, &stat, &problem);

    if (first < 0 || !counting_read_options(&stat, &problem))
        return log_bad_request(&problem);
    if (table && stat.job.program.keep)
        return log_error(STATUS_BAD_REQUEST, "--keep takes one run's files, and --sweep has many");
    enum status status = job_load(&stat.job, argc - first, argv + first);

    if (status != STATUS_OK)
        return status;
    report_stat_layout(&stat.result);
    status = counting_run(&stat);
    if (!stat.result.cpus)
        return status;
    report_stat_records(&stat.result);
    report_stat_text(&stat.result, table);
    return status_worse(status, counting_judge(&stat));
}

static enum status run_stat(int argc, char **argv)
{
    return sweeping_run(&(struct sweepable){&stat_usage, stat_at_point, false}, argc, argv);
}

COMMAND(stat, run_stat);
