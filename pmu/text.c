#include "internal/text.h"
#include "internal/support.h"

size_t pmu_format(char *buffer, size_t size, const char *pattern, const char *const *strings)
{
    const char *insertion = "";
    size_t length = 0;

    while ((*insertion || *pattern) && length + 1 < size) {
        if (*insertion) {
            buffer[length++] = *insertion++;
        } else if (*pattern == '{' && pattern[1] >= '0' && pattern[1] <= '9' && pattern[2] == '}') {
            insertion = strings[pattern[1] - '0'];
            pattern += sizeof "{0}" - 1;
        } else {
            buffer[length++] = *pattern++;
        }
    }
    buffer[length] = '\0';
    return length;
}

const char *pmu_format_number(char buffer[PMU_NUMBER_SIZE], uint64_t number,
                              enum pmu_number_style style, size_t columns)
{
    unsigned base = style == PMU_HEXADECIMAL ? 16 : 10;
    char *end = buffer + PMU_NUMBER_SIZE - 1, *start = end;

    *end = '\0';
    for (unsigned digits = 0; number || !digits; digits++) {
        uint64_t rest = pmu_divide(number, base);
        if (style == PMU_THOUSANDS && digits && digits % 3 == 0)
            *--start = ',';
        *--start = "0123456789abcdef"[number - rest * base];
        number = rest;
    }
    while (start > end - columns)
        *--start = ' ';
    return start;
}
