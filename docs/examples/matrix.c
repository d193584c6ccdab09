/* Sums a 16 MiB matrix by `rows` or by `columns`: the same instructions, in another order. */
#include <bareperf.h>
#include <stdint.h>
#include <string.h>

#define SIDE 2048

static uint32_t *matrix;
static size_t outer_stride, inner_stride;
static uint64_t sum;

void workload_setup(int argc, char **argv)
{
    int by_columns = argc > 1 && strcmp(argv[1], "columns") == 0;

    outer_stride = by_columns ? 1 : SIDE;
    inner_stride = by_columns ? SIDE : 1;
    matrix = bareperf_alloc(sizeof(*matrix) * SIDE * SIDE, 4096);
    for (size_t i = 0; i < SIDE; i++)
        matrix[i * SIDE + i] = 1;
}

void workload_run(void)
{
    for (size_t outer = 0; outer < SIDE; outer++)
        for (size_t inner = 0; inner < SIDE; inner++)
            sum += matrix[outer * outer_stride + inner * inner_stride];
}

int workload_check(void)
{
    return sum != SIDE;
}
