/* Makes its input, which is not of interest, and then sorts and searches it. */
#include <bareperf.h>
#include <stdlib.h>

#define COUNT 1000

static int numbers[COUNT];

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    int found = 0;

    for (int i = 0; i < COUNT; i++)
        numbers[i] = i * 7919 % COUNT;
    qsort(numbers, COUNT, sizeof(int), compare);
    for (int key = 0; key < 100; key++) {
        BAREPERF_BEGIN("search");
        found += bsearch(&key, numbers, COUNT, sizeof(int), compare) != NULL;
        BAREPERF_END("search");
    }
    return found != 100;
}
