/* The NAME=VALUE words that stand before the first command and set up the image. */
#ifndef KERNEL_REQUEST_SETTINGS_H
#define KERNEL_REQUEST_SETTINGS_H

#include "kernel/machine/settings.h"
#include "lib/problem.h"

bool is_setting(const char *word);

/* Whether it names the one command that settings may follow. */
bool is_save(const char *word);

bool settings_apply(struct settings *to, const char *word, struct problem *problem);

/* The value of console=, in the forms that Linux takes. A bad one leaves `option` as it was. */
bool console_option_parse(const char *text, struct console_option *option, struct problem *problem);

#endif
