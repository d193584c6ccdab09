/* Spends its time under callers of each kind that an unwinder must get past. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define CALLED __attribute__((noipa))

static volatile int sink;

CALLED static void spin(int rounds)
{
    while (rounds--)
        sink++;
}

CALLED static int compare(const void *left, const void *right)
{
    spin(2000);
    return *(const int *)left - *(const int *)right;
}

CALLED static void sort(int count)
{
    int numbers[count];

    for (int i = 0; i < count; i++)
        numbers[i] = i * 7 % count;
    qsort(numbers, count, sizeof(*numbers), compare);
    sink++;
}

CALLED static void realign(int count)
{
    _Alignas(64) volatile char aligned[64];
    volatile char variable[count];

    aligned[0] = variable[0] = 1;
    spin(100000);
    sink = aligned[0] + variable[0];
}

CALLED static void large_frame(void)
{
    volatile unsigned char untouched[100000];

    untouched[0] = 1;
    spin(100000);
    sink = untouched[0];
}

CALLED static void handle(int number)
{
    spin(100000);
    sink = number;
}

/* No word near its RSP is an address. */
CALLED static void trap(void)
{
    volatile long zeros[64];

    for (int i = 0; i < 64; i++)
        zeros[i] = 0;
    __asm__ volatile("int3");
    sink = (int)zeros[0];
}

CALLED static void *in_thread(void *argument)
{
    spin(100000);
    return argument;
}

int main(void)
{
    pthread_t thread;

    sort(20);
    realign(10);
    large_frame();
    signal(SIGTRAP, handle);
    trap();
    return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
