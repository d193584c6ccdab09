/*
 * Linux's side of `make bench`: counts instructions through perf_event_open(), in all rings.
 *
 *     perf_events ITERATIONS RUNS
 *
 * prints the count of each run of a loop of two instructions an iteration, after one warm-up.
 */
#define _GNU_SOURCE
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t count_loop(int counter, uint64_t iterations)
{
    uint64_t count = 0;

    ioctl(counter, PERF_EVENT_IOC_RESET, 0);
    ioctl(counter, PERF_EVENT_IOC_ENABLE, 0);
    if (iterations > 0) {
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations));
    }
    ioctl(counter, PERF_EVENT_IOC_DISABLE, 0);
    if (read(counter, &count, sizeof(count)) != sizeof(count)) {
        perror("read");
        exit(EXIT_FAILURE);
    }
    return count;
}

int main(int argc, char **argv)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof(event),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .disabled = 1,
    };
    int counter = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

    if (argc != 3 || counter < 0) {
        perror("perf_events ITERATIONS RUNS");
        return EXIT_FAILURE;
    }
    uint64_t iterations = strtoull(argv[1], NULL, 10);

    count_loop(counter, iterations);
    for (long runs = strtol(argv[2], NULL, 10); runs > 0; runs--) {
        printf("%s %" PRIu64 "\n", argv[1], count_loop(counter, iterations));
    }
    return EXIT_SUCCESS;
}
