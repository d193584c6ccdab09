/*
 * Linux's side of `make bench PARTS=switch`: two processes yield one CPU to each other.
 *
 *     linux_switch COUNTERS
 *
 * gives each a counter of cycles and one of branches, or with 0 none, and prints the switches that
 * the two made and the nanoseconds that they took.
 */
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WARM_UP_YIELDS = 10,
    YIELDS = 5000,
};

static void require(int worked, const char *what)
{
    if (!worked) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void open_counter(unsigned config)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof(event),
        .config = config,
        .exclude_kernel = 1,
    };

    require(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0, "perf_event_open");
}

static long long nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long switches_away(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void yield(unsigned times)
{
    while (times--)
        sched_yield();
}

int main(int argc, char **argv)
{
    require(argc == 2, "linux_switch COUNTERS");
    /* Under this policy every yield is a switch. */
    require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}),
            "sched_setscheduler");
    pid_t child = fork();
    require(child >= 0, "fork");
    if (strtol(argv[1], NULL, 10)) {
        open_counter(PERF_COUNT_HW_CPU_CYCLES);
        open_counter(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    }
    if (!child)
        for (;;)
            sched_yield();
    yield(WARM_UP_YIELDS);

    long switches = switches_away();
    long long started = nanoseconds();
    yield(YIELDS);
    long long elapsed = nanoseconds() - started;
    printf("%ld switches %lld ns\n", 2 * (switches_away() - switches), elapsed);
    kill(child, SIGKILL);
    wait(NULL);
    return EXIT_SUCCESS;
}
