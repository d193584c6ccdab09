/* The answers about a program's files, as a packed bareperf.view has them. */
#include "kernel/workload/linux/files/view.h"
#include "lib/crc32.h"
#include "lib/libc.h"

/* Reading all that the image would makes the sanitizer judge the bounds. */
static size_t length_of_texts(enum question question, const struct answer *answer)
{
    const char *next = answer->data, *end = next + answer->size;

    if (question == ASK_CALLER)
        return strlen(((const struct caller *)answer->data)->folder);
    if (question == ASK_ATTRIBUTES)
        return strlen(((const struct attributes *)answer->data)->target);
    while (question == ASK_LISTING && end - next > 2)
        next += 1 + strlen(next + 1) + 1;
    return next - (const char *)answer->data;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum question question;
    struct answer answer;
    const char *path;

    for (uint64_t offset = 0; view_parse(data, size, &offset, &question, &path, &answer);)
        crc32_update(strlen(path) + (answer.error ? 0 : length_of_texts(question, &answer)),
                     answer.data, answer.size);
    return 0;
}
