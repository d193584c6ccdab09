/* Runs a command once for each point of its --sweep options, or just once without any. */
#ifndef KERNEL_COMMANDS_SWEEPING_H
#define KERNEL_COMMANDS_SWEEPING_H

#include "kernel/log/status.h"
#include "kernel/report/table.h"
#include "kernel/request/usage.h"

struct sweepable {
    const struct usage *usage;
    /* The words have the point's values in them. `table` is for the text, or NULL if the command
     * has only this one benchmark. */
    enum status (*run)(int argc, char **argv, struct table *table);
    /* Each operand is a benchmark, for which `run` calls report_outcome(). */
    bool has_several_workloads;
};

enum status sweeping_run(const struct sweepable *command, int argc, char **argv);

#endif
