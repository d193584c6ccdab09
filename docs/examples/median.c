/* An ordinary program: the median and the root mean square of N pseudo-random numbers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;

    return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000;
    double *numbers = count ? calloc(count, sizeof(*numbers)) : NULL, squares = 0;

    if (!numbers)
        return 1;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = sin((double)i * i);
        squares += numbers[i] * numbers[i];
    }
    qsort(numbers, count, sizeof(*numbers), ascending);
    printf("median %.4f, root mean square %.4f\n", numbers[count / 2], sqrt(squares / count));
    free(numbers);
    return 0;
}
