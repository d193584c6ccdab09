/* Uses ring 0's C library. With a main() it is a Linux program, whose output is the reference. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void numbers(void)
{
    static const char *const texts[] = {"42",
                                        " -17x",
                                        "0x1F",
                                        "0755",
                                        "0x",
                                        "zz",
                                        "",
                                        "+9",
                                        "9223372036854775808",
                                        "-9223372036854775809"};

    for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
        for (int base = 0; base <= 36; base += base ? 6 : 12) {
            char *end;
            long value = strtol(texts[i], &end, base);

            printf("%ld %lu %td\n", value, strtoul(texts[i], NULL, base), end - texts[i]);
        }
}

static void memory(void)
{
    int *list = NULL;

    for (int i = 0; i < 1000; i++) {
        int *longer = realloc(list, (i + 1) * sizeof(*list));

        if (!longer)
            abort();
        list = longer;
        list[i] = i * 7919 % 1000;
        free(calloc(i + 1, 3));
    }
    qsort(list, 1000, sizeof(*list), ascending);
    memmove(list + 1, list, 10 * sizeof(*list));

    void *page = aligned_alloc(4096, 4096);

    printf("%d %d %d %d\n", list[1], list[10], list[999], (int)((uintptr_t)page % 4096));
    free(page);
    free(list);
}

static void strings(void)
{
    char text[8];
    int wanted = snprintf(text, sizeof(text), "%s-%05.1f", "cut", sqrt(2.0));

    printf("%d %s %d %d %s\n", wanted, text, strncmp(text, "cutter", 3),
           strncmp(text, "cutter", 4) < 0, (char *)memchr(text, '-', sizeof(text)));
    puts(strchr(text, 'u'));
    putchar('!');
    fputs("to stderr\n", stderr);
    fwrite("\0\377\n", 1, 3, stdout);
}

#ifdef WHOLE_PROGRAM
int main(void)
#else
void workload_run(void)
#endif
{
    numbers();
    memory();
    strings();
}
