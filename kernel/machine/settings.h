/* How the image is set up. A zeroed structure holds the defaults. */
#ifndef KERNEL_MACHINE_SETTINGS_H
#define KERNEL_MACHINE_SETTINGS_H

#include "arch/uart.h"

struct console_option {
    enum {
        CONSOLE_AUTO,
        CONSOLE_NONE,
        CONSOLE_GIVEN,
    } choice;
    struct uart_place place;
};

enum exit_method {
    EXIT_DEFAULT,
    EXIT_HALT,
    EXIT_POWER_OFF,
    EXIT_QEMU,
};

/* The integers index the choices in kernel/request/settings.c. */
struct settings {
    struct console_option console;
    int emulated; /* origin=emulator */
    int exit;     /* enum exit_method */
    int x2apic;
    int cautious;
    int no_autosave;
    int has_host; /* host=virtio */
};

/* Those in force. */
extern struct settings settings;

#endif
