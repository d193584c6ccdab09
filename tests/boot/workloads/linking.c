/* Needs most of what a linker does, and prints the outcome. */
#include <bareperf.h>
#include <stdio.h>
#include <string.h>

int common;
int initialised = 40;
static char order[4];
static _Alignas(8192) char aligned[100000];
static const char *const words[] = {"zero", "one", "two"};
static volatile unsigned __int128 wide = (unsigned __int128)1 << 100;
static volatile unsigned long divisor = 1UL << 60, bits = 0xff00ff;
static size_t (*volatile measure)(const char *) = strlen;
static int total;

extern int absent(void) __attribute__((weak));

__attribute__((constructor(300))) static void later(void)
{
    order[strlen(order)] = 'b';
}

__attribute__((constructor)) static void last(void)
{
    order[strlen(order)] = 'c';
}

__attribute__((constructor(200))) static void sooner(void)
{
    order[strlen(order)] = 'a';
}

__attribute__((noinline)) static int through_table(int selector, int value)
{
    switch (selector) {
    case 0:
        return value + 1;
    case 1:
        return value * 3;
    case 2:
        return value - 7;
    case 3:
        return value ^ 5;
    case 4:
        return value << 2;
    default:
        return -value;
    }
}

void workload_run(void)
{
    for (volatile int selector = 0; selector < 6; selector++)
        total += through_table(selector, 10);
    initialised += 2;
    common++;
    aligned[sizeof(aligned) - 1]++;
}

int workload_check(void)
{
    char *volatile address = aligned;

    bareperf_printf("%s %d %d %d ", order, initialised, common, total);
    printf("%zu %d %lu %d ", measure(words[common]), absent ? absent() : -1,
           (unsigned long)(wide / divisor), __builtin_popcountl(bits));
    fprintf(stdout, "%lu %.2f\n", (unsigned long)address % 8192, total / 8.0);
    return strcmp(order, "abc") != 0 || initialised != 42 || address[sizeof(aligned) - 1] != 1;
}
