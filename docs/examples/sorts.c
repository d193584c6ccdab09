/* Two sorts of the same numbers: something with depth for `record -g --flamegraph`. */
#include <bareperf.h>

#define COUNT 8192
#ifndef SHORT_RUN
#define SHORT_RUN 64
#endif

static unsigned merged[COUNT], heaped[COUNT], scratch[COUNT];

__attribute__((always_inline)) static inline void swap(unsigned *a, unsigned *b)
{
    unsigned kept = *a;

    *a = *b;
    *b = kept;
}

static void insertion_sort(unsigned *items, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++)
        for (size_t i = sorted; i > 0 && items[i] < items[i - 1]; i--)
            swap(&items[i], &items[i - 1]);
}

static void merge(unsigned *items, size_t half, size_t count)
{
    for (size_t left = 0, right = half, out = 0; out < count; out++) {
        int from_right = left == half || (right < count && items[right] < items[left]);

        scratch[out] = items[from_right ? right++ : left++];
    }
    for (size_t i = 0; i < count; i++)
        items[i] = scratch[i];
}

static void merge_sort(unsigned *items, size_t count)
{
    size_t half = count / 2;

    if (count <= SHORT_RUN) {
        insertion_sort(items, count);
        return;
    }
    merge_sort(items, half);
    merge_sort(items + half, count - half);
    merge(items, half, count);
}

static void sift_down(unsigned *heap, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child] < heap[child + 1];
        if (heap[parent] >= heap[child])
            break;
        swap(&heap[parent], &heap[child]);
    }
}

static void heap_sort(unsigned *items, size_t count)
{
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(items, parent, count);
    while (--count > 0) {
        swap(&items[0], &items[count]);
        sift_down(items, 0, count);
    }
}

void workload_setup(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    for (unsigned i = 0, state = 1; i < COUNT; i++)
        merged[i] = heaped[i] = state = state * 1664525 + 1013904223;
}

void workload_run(void)
{
    merge_sort(merged, COUNT);
    heap_sort(heaped, COUNT);
}

int workload_check(void)
{
    for (size_t i = 1; i < COUNT; i++)
        if (merged[i] != heaped[i] || merged[i - 1] > merged[i])
            return 1;
    return 0;
}
