/* Counts the lines of a --file, whose name is the argument. */
#include <bareperf.h>
#include <stdio.h>
#include <stdlib.h>

static const char *text;
static size_t size, lines;

void workload_setup(int argc, char **argv)
{
    text = argc == 2 ? bareperf_file(argv[1], &size) : NULL;
    if (!text) {
        fprintf(stderr, "usage: bareperf --file NAME stat %s NAME\n", argv[0]);
        exit(1);
    }
}

void workload_run(void)
{
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
}

int workload_check(void)
{
    printf("%zu lines of %.1f bytes\n", lines, lines ? (double)size / lines : 0.0);
    return 0;
}
