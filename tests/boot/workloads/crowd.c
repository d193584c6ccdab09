/* Does what its first argument names, as many times or with as many others as its second says. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREAD_STACK (64 << 10)

static pthread_barrier_t barrier;
static volatile int is_released;

static void *meet(void *unused)
{
    for (int round = 0; round < 10; round++)
        pthread_barrier_wait(&barrier);
    return unused;
}

static int threads(long count)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, THREAD_STACK);
    pthread_barrier_init(&barrier, NULL, count);
    while (--count)
        if (pthread_create(&thread, &small, meet, NULL))
            return 1;
    return meet(NULL) != NULL;
}

static int processes(long count)
{
    while (--count)
        if (!fork())
            return pause();
    return 0;
}

/* The child runs two instructions for each turn of its loop. */
static int child_loop(long turns)
{
    if (!fork())
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    wait(NULL);
    return 0;
}

static int megabytes(long count)
{
    int file = creat("large", 0600);

    for (long page = 0; page < count * 256; page++)
        if (pwrite(file, "", 1, page * 4096) != 1)
            return 1;
    return 0;
}

static void *release(void *unused)
{
    is_released = 1;
    return unused;
}

static int spin(long unused)
{
    pthread_t thread;

    pthread_create(&thread, NULL, release, NULL);
    while (!is_released)
        continue;
    return puts("released") < unused;
}

static void *await_release(void *unused)
{
    while (!is_released)
        continue;
    return unused;
}

/* The other thread spins only if it gets a turn during the calls. */
static int hold(long calls)
{
    pthread_t thread;

    pthread_create(&thread, NULL, await_release, NULL);
    while (calls--)
        getppid();
    is_released = 1;
    return pthread_join(thread, NULL) || puts("released") < 0;
}

static int spin_on_tsc(long unused)
{
    pthread_t thread;

    pthread_create(&thread, NULL, release, NULL);
    while (!is_released)
        __builtin_ia32_rdtsc();
    return puts("released") < unused;
}

static long nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void read_clock(int number)
{
    nanoseconds();
    is_released += number;
}

static int ticking(long microseconds)
{
    const struct timeval interval = {0, microseconds};

    signal(SIGALRM, read_clock);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    while (is_released < 10 * SIGALRM)
        pause();
    return puts("released") < 0;
}

static int timed_loop(long turns)
{
    long start = nanoseconds();

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
    return printf("%ld\n", nanoseconds() - start) < 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(long count);
    } errands[] = {{"threads", threads},     {"processes", processes}, {"child", child_loop},
                   {"megabytes", megabytes}, {"spin", spin},           {"timed", timed_loop},
                   {"tsc", spin_on_tsc},     {"ticking", ticking},     {"hold", hold}};

    for (size_t i = 0; argc == 3 && i < sizeof(errands) / sizeof(*errands); i++)
        if (strcmp(argv[1], errands[i].name) == 0)
            return errands[i].run(strtol(argv[2], NULL, 10));
    return 2;
}
