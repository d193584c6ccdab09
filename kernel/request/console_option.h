/* The value of console=, in the forms that Linux takes. */
#ifndef KERNEL_REQUEST_CONSOLE_OPTION_H
#define KERNEL_REQUEST_CONSOLE_OPTION_H

#include "arch/uart.h"
#include "lib/problem.h"

struct console_option {
    enum {
        CONSOLE_AUTO,
        CONSOLE_NONE,
        CONSOLE_GIVEN,
    } choice;
    struct uart_place place;
};

/* Leaves `option` as it was if `text` is not valid. */
bool console_option_parse(const char *text, struct console_option *option, struct problem *problem);

#endif
