#include "text.h"

struct pmu_text pmu_text_begin(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct pmu_text){buffer, size, 0};
}

void pmu_text_add(struct pmu_text *text, const char *string)
{
    while (*string && text->length + 1 < text->size)
        text->buffer[text->length++] = *string++;
    text->buffer[text->length] = '\0';
}
