/* bareperf.conf as a file: any encoding, then commands with rising line numbers. */
#include <stdlib.h>
#include <string.h>

#include "kernel/request/words.h"
#include "lib/unicode.h"

static void read_commands(const char *text)
{
    static struct words words;
    struct word_reader reader = {.next = text, .line = 1};
    struct problem problem;
    size_t length = strlen(text);

    words.storage = malloc(length + 1);
    for (unsigned line = 1; words_next(&reader, &words, &problem) != WORDS_END; line = words.line)
        if (words.line < line || words.line > length)
            abort();
    free(words.storage);
    for (const char *end = text + length; text < end;)
        if (utf8_next(&text, end) > 0x10ffff)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = malloc(TEXT_DECODED_SIZE(size));

    if (text_decode(data, size, text))
        read_commands(text);
    free(text);
    return 0;
}
