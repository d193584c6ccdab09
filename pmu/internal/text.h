/* Private: building a line of text in a caller's buffer. What does not fit is cut. */
#ifndef PMU_TEXT_H
#define PMU_TEXT_H

#include "../ops.h"

/* `buffer` is always a string; `size` is at least 1. */
struct pmu_text {
    char *buffer;
    size_t size, length;
};

PMU_INLINE struct pmu_text pmu_text_begin(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct pmu_text){buffer, size, 0};
}

void pmu_text_add(struct pmu_text *text, const char *string);

/* Adds a string, with spaces before it to fill `columns`. */
void pmu_text_add_right(struct pmu_text *text, const char *string, size_t columns);

enum {
    PMU_DIGITS_SIZE = 27
};

/* Writes a number with its digits in threes, and returns where in `buffer` it starts. */
const char *pmu_digits(uint64_t number, char buffer[PMU_DIGITS_SIZE]);

#endif
