/* The NAME=VALUE words that stand before the first command and set up the image. */
#ifndef KERNEL_REQUEST_SETTINGS_H
#define KERNEL_REQUEST_SETTINGS_H

#include "kernel/request/console_option.h"

enum exit_method {
    EXIT_DEFAULT,
    EXIT_HALT,
    EXIT_POWER_OFF,
    EXIT_QEMU,
};

/* A zeroed structure holds the defaults. The integers index the choices in settings.c. */
struct settings {
    struct console_option console;
    int emulated; /* origin=emulator */
    int exit;     /* enum exit_method */
    int x2apic;
    int cautious;
};

/* Those in force. */
extern struct settings settings;

bool is_setting(const char *word);
bool settings_apply(struct settings *to, const char *word, struct problem *problem);

#endif
