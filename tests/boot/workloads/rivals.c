/* Two threads on two CPUs, of which one does to the other what the argument names. */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile char *page;
static volatile int has_started, is_released;

static void *read_for_ever(void *unused)
{
    while (!is_released)
        has_started = 1 + *page;
    return unused;
}

static void *fault(void *nowhere)
{
    *(volatile int *)nowhere = 1; /* NOLINT: that is the point */
    return NULL;
}

static void *call_for_ever(void *unused)
{
    for (has_started = 1;;)
        getppid();
    return unused;
}

static void leave(int number)
{
    _exit(number != SIGSEGV);
}

static int visits_each_cpu(void)
{
    cpu_set_t set;

    for (int cpu = 1; cpu >= 0; cpu--) {
        CPU_ZERO(&set);
        CPU_SET(cpu, &set);
        if (sched_setaffinity(0, sizeof(set), &set) || sched_getcpu() != cpu)
            return 0;
    }
    return 1;
}

static int child_is_pinned_too(void)
{
    cpu_set_t set;
    int status = 1;

    if (!fork())
        _exit(sched_getaffinity(0, sizeof(set), &set) || CPU_COUNT(&set) != 1);
    wait(&status);
    return !status;
}

static void *add(void *word)
{
    for (int i = 0; i < 300000; i++)
        ++*(_Atomic int *)word;
    return NULL;
}

static int adds_beside_the_kernel(void)
{
    _Atomic int word = 0, other = 0;
    pthread_t adder;

    pthread_create(&adder, NULL, add, (void *)&word);
    for (int i = 0; i < 3000; i++)
        syscall(SYS_futex, &other, FUTEX_WAKE_OP, 1, 1, &word, FUTEX_OP(FUTEX_OP_ADD, 1, 0, 0));
    pthread_join(adder, NULL);
    return word == 303000;
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    pthread_t other;

    if (strcmp(way, "adds") == 0)
        return !adds_beside_the_kernel();
    page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_create(&other, NULL,
                   strcmp(way, "faults") == 0  ? fault
                   : strcmp(way, "calls") == 0 ? call_for_ever
                                               : read_for_ever,
                   NULL);
    while (!has_started)
        continue;
    if (strcmp(way, "pins") == 0)
        return !visits_each_cpu() || !child_is_pinned_too();
    if (strcmp(way, "unmaps") == 0) {
        signal(SIGSEGV, leave);
        munmap((void *)page, 1);
    }
    if (strcmp(way, "sleeps") == 0)
        is_released = usleep(20000) == 0;
    return pthread_join(other, NULL);
}
