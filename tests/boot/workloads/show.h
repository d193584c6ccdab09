/* Prints a call and its outcome, for comparison with the same program's run under Linux. */
#ifndef TESTS_BOOT_WORKLOADS_SHOW_H
#define TESTS_BOOT_WORKLOADS_SHOW_H

#include <errno.h>
#include <stdio.h>

#define SHOW(call) (errno = 0, show(#call, (long)(call)))

static void show(const char *call, long result)
{
    printf("%s = %ld, error %d\n", call, result, result == -1 ? errno : 0);
    fflush(stdout);
}

#endif
