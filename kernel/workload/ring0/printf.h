/*
 * C's printf, for workloads: all of it but for %a, %n, wide characters and long double, whose
 * conversions end the formatting: the rest is printed as it stands. The image itself uses the
 * smaller lib/format.h.
 */
#ifndef KERNEL_WORKLOAD_RING0_PRINTF_H
#define KERNEL_WORKLOAD_RING0_PRINTF_H

#include "lib/format.h"

/* The image is built without vector registers, in which a workload passes its doubles. */
#define TAKES_DOUBLES __attribute__((target("sse2")))

/* Returns the number of characters. */
int printf_stream(format_sink *sink, void *context, const char *pattern, va_list arguments);

#endif
