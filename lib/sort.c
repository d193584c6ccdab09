#include "lib/sort.h"

static void swap(char *a, char *b, size_t size)
{
    for (; size >= 8; size -= 8, a += 8, b += 8) {
        uint64_t word;

        __builtin_memcpy(&word, a, 8);
        __builtin_memcpy(a, b, 8);
        __builtin_memcpy(b, &word, 8);
    }
    while (size--) {
        char byte = a[size];

        a[size] = b[size];
        b[size] = byte;
    }
}

static void sift_down(char *items, size_t root, size_t count, size_t size,
                      int (*compare)(const void *, const void *))
{
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        if (child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0)
            child++;
        if (compare(items + root * size, items + child * size) >= 0)
            return;
        swap(items + root * size, items + child * size, size);
    }
}

void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t root = count / 2; root-- > 0;)
        sift_down(items, root, count, size, compare);
    while (count-- > 1) {
        swap(items, (char *)items + count * size, size);
        sift_down(items, 0, count, size, compare);
    }
}

static int ascending(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

void sort_numbers(uint64_t *numbers, size_t count)
{
    sort(numbers, count, sizeof(*numbers), ascending);
}
