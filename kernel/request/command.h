/* A command is one file in kernel/commands/ that ends with COMMAND(), and its table beside it. */
#ifndef KERNEL_REQUEST_COMMAND_H
#define KERNEL_REQUEST_COMMAND_H

#include "kernel/log/log.h"
#include "kernel/request/options.h"

struct command {
    const struct usage *usage;
    /* argv[0] is the name. Scratch memory and mappings are released afterwards. */
    enum status (*run)(int argc, char **argv);
};

#define COMMAND(name, function)                                                                    \
    extern const struct usage name##_usage;                                                        \
    __attribute__((used, aligned(8),                                                               \
                   section(".commands." #name))) static const struct command name##_command = {    \
        &name##_usage, function}

/* In alphabetical order. */
extern const struct command commands_start[], commands_end[];

const struct command *command_find(const char *name, struct problem *problem);

/* Runs the command that argv[0] names, or prints its help if argv[1] asks for that. */
enum status command_run(int argc, char **argv);

#endif
