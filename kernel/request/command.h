/* A command is one file in kernel/commands/ that ends with COMMAND(), and its help beside it. */
#ifndef KERNEL_REQUEST_COMMAND_H
#define KERNEL_REQUEST_COMMAND_H

#include "kernel/log/status.h"
#include "lib/problem.h"

struct command {
    const char *name;
    const char *help;
    /* argv[0] is the name. Scratch memory and mappings are released afterwards. */
    enum status (*run)(int argc, char **argv);
};

#define COMMAND(name, function)                                                                    \
    __asm__(".pushsection .rodata\n" #name "_help: .incbin \"kernel/commands/" #name ".txt\"\n"    \
            ".byte 0\n.popsection");                                                               \
    extern const char name##_help[];                                                               \
    __attribute__((used, aligned(8),                                                               \
                   section(".commands." #name))) static const struct command name##_command = {    \
        #name, name##_help, function}

/* In alphabetical order. */
extern const struct command commands_start[], commands_end[];

const struct command *command_find(const char *name, struct problem *problem);

/* Runs the command that argv[0] names, or prints its help if argv[1] asks for that. */
enum status command_run(int argc, char **argv);

#endif
