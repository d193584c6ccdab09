#include "kernel/commands/sweeping.h"

#include "arch/paging.h"
#include "kernel/log/log.h"
#include "kernel/log/progress.h"
#include "kernel/report/sweep.h"
#include "kernel/request/options.h"
#include "kernel/request/sweep.h"
#include "kernel/workload/workload.h"
#include "lib/string.h"

static bool check_use(const struct sweep *sweep, int argc, char **argv, struct problem *problem)
{
    for (size_t i = 0; i < sweep->parameters.count; i++) {
        const struct parameter *parameter = &sweep->parameters.list[i];
        bool is_used = false;

        for (int word = 1; word < argc; word++)
            is_used |= sweep_is_used_in(parameter, argv[word]);
        if (!is_used)
            return problem_set(problem, "--sweep %s is not used: write {%s} where its values go",
                               parameter->name, parameter->name);
    }
    return true;
}

/* The names of the benchmarks, with each {NAME} still in them. */
static void announce(const struct sweepable *command, const struct sweep *sweep, int argc,
                     char **argv, struct table *table)
{
    struct word_list names = {0}, codes = {0};
    struct problem unused;
    int first = options_find(command->usage, "--name", argc, argv, &names, &unused);

    options_find(command->usage, "-code", argc, argv, &codes, &unused);
    if (command->has_several_workloads) {
        if (!names.count)
            names = (struct word_list){(const char **)argv + first, argc - first};
        report_sweep_of_comparisons(sweep, &names, table);
        return;
    }
    if (names.count || codes.count)
        benchmark_set_name(names.count ? word_list_last(&names) : word_list_last(&codes), 0, NULL);
    else if (first < argc)
        benchmark_set_name(after_last(argv[first], "/"), argc - first - 1, argv + first + 1);
    else
        benchmark_set_name(DEFAULT_WORKLOAD, 0, NULL);
    report_sweep(sweep, table);
}

static enum status run_point(const struct sweepable *command, int argc, char **argv,
                             struct table *table)
{
    char **words = SCRATCH_ARRAY(char *, argc + 1);

    for (int i = 0; i < argc; i++) {
        size_t size = sweep_substitute(&benchmark.parameters, argv[i], NULL);

        if (!words || !(words[i] = memory_scratch(size, 1)))
            return log_out_of_memory("the command's words");
        sweep_substitute(&benchmark.parameters, argv[i], words[i]);
    }
    return command->run(argc, words, table);
}

static enum status run_points(const struct sweepable *command, struct sweep *sweep, int argc,
                              char **argv, struct table *table)
{
    struct progress progress = {.unit = "points"};
    enum status worst = STATUS_OK;

    progress_add(&progress, sweep->points);
    for (uint64_t point = 0; point < sweep->points; point++) {
        struct memory_mark mark = memory_mark();

        sweep_go_to(sweep, point);
        benchmark = (struct benchmark){.parameters = sweep->parameters, .is_one_of_several = true};
        enum status status = run_point(command, argc, argv, table);

        if (!command->has_several_workloads)
            report_outcome(status);
        paging_clear_scratch();
        memory_release(mark);
        worst = status_worse(worst, status);
        /* A mistake in the command would only come again, unless the point has results even so. */
        if (!point && status == STATUS_BAD_REQUEST && !table->first_row)
            break;
        progress_step(&progress);
    }
    return worst;
}

enum status sweeping_run(const struct sweepable *command, int argc, char **argv)
{
    struct word_list options = {0};
    struct problem problem;
    struct sweep sweep;
    struct table table;

    if (options_find(command->usage, "--sweep", argc, argv, &options, &problem) < 0)
        return log_bad_request(&problem);
    if (!options.count && !command->has_several_workloads)
        return command->run(argc, argv, NULL);
    if (!sweep_parse(&sweep, &options, &problem) || !check_use(&sweep, argc, argv, &problem))
        return log_bad_request(&problem);
    if (!table_create(&table))
        return log_out_of_memory("the table");
    announce(command, &sweep, argc, argv, &table);
    log_leave_out_repeats();

    enum status status = run_points(command, &sweep, argc, argv, &table);

    table_print(&table);
    return status;
}
