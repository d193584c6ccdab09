/* Two threads count, each for itself: in one cache line ("shared"), or in two ("padded"). */
#include <pthread.h>
#include <string.h>

static _Alignas(128) volatile long counters[32];

static void *count(void *counter)
{
    for (int i = 0; i < 1000000; i++)
        ++*(volatile long *)counter;
    return NULL;
}

int main(int argc, char **argv)
{
    int distance = argc > 1 && strcmp(argv[1], "padded") == 0 ? 16 : 1;
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, count, (void *)&counters[i ? distance : 0]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
