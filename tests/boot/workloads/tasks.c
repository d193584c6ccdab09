/* Threads, processes and signals. What it prints does not depend on who runs first. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

#define THREADS 8
#define ROUNDS  50

#define MXCSR_ROUNDING_SHIFT 13

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn;
static __thread long own_turns;
static volatile sig_atomic_t handled;
static void *volatile faulted_at;
static sigjmp_buf recovery;

/* Each has a rounding mode of its own, which is part of the vector state. */
static void *take_turns(void *place)
{
    long sum = 0;

    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | (long)place % 4 << MXCSR_ROUNDING_SHIFT);
    pthread_mutex_lock(&lock);
    for (; own_turns < ROUNDS; own_turns++) {
        while (turn % THREADS != (long)place)
            pthread_cond_wait(&changed, &lock);
        sum += turn++ + __builtin_ia32_stmxcsr();
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return (void *)sum;
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void threads(void)
{
    pthread_t each[THREADS];
    void *result;

    for (long i = 0; i < THREADS; i++)
        pthread_create(&each[i], NULL, take_turns, (void *)i);
    for (long i = 0; i < THREADS; i++)
        SHOW(pthread_join(each[i], &result) + (long)result);
    pthread_create(each, NULL, sleep_for_ever, NULL);
    SHOW(pthread_cancel(*each) + pthread_join(*each, &result) + (result == PTHREAD_CANCELED));
    SHOW(pthread_mutex_lock(&lock) +
         pthread_cond_timedwait(&changed, &lock, &(struct timespec){1}));
}

static void count(int number)
{
    handled += number;
}

static void recover(int number, siginfo_t *information, void *context)
{
    (void)context;
    faulted_at = information->si_addr;
    siglongjmp(recovery, number);
}

static void signals(void)
{
    static char stack[1 << 16];
    char *closed = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), byte;
    sigset_t set;
    int ends[2];

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    SHOW(sigprocmask(SIG_BLOCK, &set, NULL) + raise(SIGUSR1) + raise(SIGUSR1));
    SHOW(handled);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    SHOW(handled);
    alarm(100);
    usleep(600000);
    SHOW(alarm(0) < 100);
    SHOW(pipe(ends));
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200000}}, NULL);
    SHOW(read(ends[0], &byte, 1));
    SHOW(handled);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    if (!sigsetjmp(recovery, 1))
        *(volatile char *)(closed + 5) = 1;
    SHOW((char *)faulted_at - closed);
    signal(SIGPIPE, SIG_IGN);
    SHOW(close(ends[0]) + write(ends[1], "", 1));
}

static int status_of(pid_t child)
{
    int status = 0;

    return waitpid(child, &status, 0) == child ? status : -1;
}

static void processes(char *program)
{
    int *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();

    if (!child)
        _exit(*shared = (int)(turn = 3));
    SHOW(status_of(child));
    SHOW(*shared + turn);
    if (!(child = fork()))
        sleep_for_ever(NULL);
    SHOW(waitpid(child, NULL, WNOHANG) + kill(child, SIGTERM) + status_of(child));
    SHOW(posix_spawn(&child, "/absent", NULL, NULL, (char *[]){program, NULL}, NULL));
    posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){program, "again", NULL},
                (char *[]){"STATUS=9", NULL});
    SHOW(status_of(child));
    SHOW(wait(NULL));
}

static void waiting(void)
{
    static char block[100000];
    struct epoll_event event = {EPOLLIN | EPOLLET, {.u32 = 77}};
    int ends[2], watcher = epoll_create1(0), counter = eventfd(0, 0);
    long total = 0;

    SHOW(pipe(ends) + poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 10));
    if (!fork())
        _exit(write(ends[1], block, sizeof(block)) != sizeof(block));
    close(ends[1]);
    for (long got = 1; got > 0 && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1); total += got)
        got = read(ends[0], block, 3000);
    SHOW(total);
    SHOW(epoll_ctl(watcher, EPOLL_CTL_ADD, counter, &event) + epoll_wait(watcher, &event, 1, 5));
    eventfd_write(counter, 2);
    SHOW(epoll_wait(watcher, &event, 1, -1) + event.data.u32);
    SHOW(epoll_wait(watcher, &event, 1, 0));
    SHOW(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) + write(ends[0], "abc", 3) +
         write(ends[0], "de", 2));
    SHOW(readv(ends[1], (struct iovec[]){{block, 2}, {block + 2, 9}}, 2) + block[2]);
    SHOW(writev(ends[1], (struct iovec[]){{"f", 1}, {"gh", 2}}, 2));
    SHOW(read(ends[0], block, sizeof(block)));
}

int main(int argc, char **argv)
{
    const char *status = getenv("STATUS");

    if (argc > 1)
        return status ? *status - '0' : 1;
    threads();
    signals();
    processes(argv[0]);
    waiting();
    return 0;
}
