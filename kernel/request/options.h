/*
 * The parser of every command's options. A word is, in this order of preference, an option's whole
 * name, a bundle of letters (-ab, -eVALUE), or a prefix of just one name. Names match in any letter
 * case, and take their value after `=` or from the next word. `--` ends the options.
 */
#ifndef KERNEL_REQUEST_OPTIONS_H
#define KERNEL_REQUEST_OPTIONS_H

#include "kernel/request/usage.h"
#include "lib/problem.h"

/* Fills in `options`, the structure that the table describes, and takes scratch memory for each
 * list that has no room yet. argv[0] is the command. Returns the first operand's index, or -1. */
int options_parse(const struct usage *usage, int argc, char **argv, void *options,
                  struct problem *problem);

/* The same, but it only adds those of the option `name` to `values`, and judges no value. */
int options_find(const struct usage *usage, const char *name, int argc, char **argv,
                 struct word_list *values, struct problem *problem);

#endif
