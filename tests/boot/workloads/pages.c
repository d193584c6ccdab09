/* Walks 64 MiB that it gets in the way that argv[1] names, or puts huge pages through changes. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE  4096L
#define HUGE  (2L << 20)
#define WHOLE (32 * HUGE)

static char *map(long size, int flags)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);

    if (start == MAP_FAILED)
        exit(EXIT_FAILURE);
    return start;
}

static char *advised(long size)
{
    char *start = map(size + HUGE, MAP_PRIVATE);

    start += -(long)start & (HUGE - 1);
    start[0] = 1;
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

static void fill(char *start, long size, long seed)
{
    for (long at = 0; at < size; at += PAGE)
        *(long *)(start + at) = seed + at;
}

static void show(const char *when, const char *start, long size)
{
    unsigned long sum = 0;

    for (long at = 0; at < size; at += PAGE)
        sum = sum * 31 + *(const volatile long *)(start + at);
    printf("%s: %lx\n", when, sum);
    fflush(stdout);
}

static void fork_and_write(char *start, long size)
{
    if (fork() == 0) {
        fill(start + PAGE, HUGE, 7);
        show("child", start, size);
        _exit(0);
    }
    wait(NULL);
    show("parent", start, size);
}

static void change(void)
{
    char *start = advised(4 * HUGE), *moved = map(6 * HUGE, MAP_PRIVATE) + 3 * PAGE;

    fill(start, 4 * HUGE, 1);
    fork_and_write(start, 4 * HUGE);
    mprotect(start + 5 * PAGE, HUGE, PROT_READ);
    printf("read into it: %zd\n", readlink("/proc/self", start + 6 * PAGE, 1));
    mprotect(start, 4 * HUGE, PROT_READ | PROT_WRITE);
    madvise(start + HUGE + PAGE, 3 * PAGE, MADV_DONTNEED);
    show("dropped", start, 4 * HUGE);
    mremap(start, 4 * HUGE, 5 * HUGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved);
    show("moved", moved, 5 * HUGE);
    munmap(moved + HUGE, PAGE);
    show("cut", moved + HUGE + PAGE, 3 * HUGE);
    /* Far more than the machine has, unless they are used again. */
    for (int i = 0; i < 200; i++)
        munmap(advised(HUGE), HUGE);
}

/* Each step fits in 116 MiB as small pages. */
static void fragment(void)
{
    char *touched = map(WHOLE + 8 * HUGE, MAP_PRIVATE);

    for (int i = 0; i < 3; i++) {
        char *start = advised(WHOLE / 2);

        fill(start, WHOLE / 2, 1);
        for (long at = 0; at < WHOLE / 2; at += HUGE)
            munmap(start + at + PAGE, HUGE - PAGE);
    }
    fill(touched, WHOLE + 8 * HUGE, 2);
    madvise(touched, WHOLE + 8 * HUGE, MADV_HUGEPAGE);
    show("kept", touched, WHOLE + 8 * HUGE);
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    int sharing = strcmp(way, "shared") ? MAP_PRIVATE : MAP_SHARED;
    int is_hugetlb =
        strcmp(way, "hugetlb") == 0 || strcmp(way, "forked") == 0 || sharing == MAP_SHARED;

    if (strcmp(way, "change") == 0 || strcmp(way, "fragment") == 0) {
        (*way == 'c' ? change : fragment)();
        return 0;
    }
    char *start = strcmp(way, "advise") ? map(WHOLE, sharing | (is_hugetlb ? MAP_HUGETLB : 0))
                                        : advised(WHOLE);

    fill(start, WHOLE, 1);
    if (strcmp(way, "forked") == 0) {
        fork_and_write(start, PAGE);
        mprotect(start + PAGE, WHOLE - PAGE, PROT_READ);
        mprotect(start, WHOLE, PROT_READ);
    }
    for (int i = 0; i < 3; i++)
        show("walked", start, WHOLE);
    if (sharing == MAP_SHARED)
        fork_and_write(start, 2 * HUGE);
    return 0;
}
