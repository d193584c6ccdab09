/* A Linux program that does the one thing that its first argument names. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MANY 10000
#define PAGE 4096L

static char *map(long size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        exit(12);
    return memory;
}

/* Every other page is given back, and in all much more is mapped than the machine has. */
static int many(void)
{
    static char *pages[MANY];

    for (int i = 0; i < MANY; i++) {
        pages[i] = map(PAGE);
        *pages[i] += (char)('a' + i % 26);
    }
    for (int i = 0; i < MANY; i++)
        if (write(1, pages[i], 1) != 1 || (i % 2 && munmap(pages[i], PAGE)))
            return 1;
    for (int i = 0; i < 20; i++)
        munmap(map(8 << 20), 8 << 20);
    return 0;
}

static int last_byte(const char *name)
{
    int file = open(name, O_RDONLY);

    if (file < 0)
        return 2;
    long size = lseek(file, 0, SEEK_END);
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);

    return bytes == MAP_FAILED || printf("%ld %c%c\n", size, bytes[size / 2], bytes[size - 1]) < 0;
}

static int chance(void)
{
    unsigned long random = 0;

    return getrandom(&random, sizeof(random), 0) < 0 ||
           printf("%lx %ld %p\n", random, time(NULL), &random) < 0;
}

static int flood(void)
{
    const char *zeros = map(1 << 20);

    return write(1, zeros, 1 << 20) != 1 << 20;
}

int main(int argc, char **argv)
{
    const char *errand = argc > 1 ? argv[1] : "";

    if (strcmp(errand, "many") == 0)
        return many();
    if (strcmp(errand, "last") == 0)
        return last_byte(argv[2]);
    if (strcmp(errand, "chance") == 0)
        return chance();
    if (strcmp(errand, "flood") == 0)
        return flood();
    if (strcmp(errand, "greed") == 0)
        return *map(1L << 36);
    if (strcmp(errand, "deadlock") == 0)
        return (int)syscall(SYS_futex, &argc, 0, argc, NULL);
    return 7;
}
