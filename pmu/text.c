#include "internal/text.h"
#include "internal/support.h"

void pmu_text_add(struct pmu_text *text, const char *string)
{
    while (*string && text->length + 1 < text->size)
        text->buffer[text->length++] = *string++;
    text->buffer[text->length] = '\0';
}

void pmu_text_add_right(struct pmu_text *text, const char *string, size_t columns)
{
    size_t length = 0;

    while (string[length])
        length++;
    for (; length < columns; length++)
        pmu_text_add(text, " ");
    pmu_text_add(text, string);
}

const char *pmu_digits(uint64_t number, char buffer[PMU_DIGITS_SIZE])
{
    char *start = buffer + PMU_DIGITS_SIZE - 1;

    *start = '\0';
    for (unsigned digits = 0; number || !digits; digits++) {
        uint64_t tens = pmu_divide(number, 10);
        if (digits && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + (number - tens * 10));
        number = tens;
    }
    return start;
}
