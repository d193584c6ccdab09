#include "kernel/request/words.h"

#include "lib/libc.h"
#include "lib/string.h"

static size_t line_end_size(const char *text)
{
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

static char take(struct word_reader *reader)
{
    reader->line += line_end_size(reader->next) == 1;
    return *reader->next++;
}

static bool skip_continuation(struct word_reader *reader)
{
    size_t size = *reader->next == '\\' ? line_end_size(reader->next + 1) : 0;

    if (size) {
        reader->next += 1 + size;
        reader->line++;
    }
    return size;
}

static void skip_to_line_end(struct word_reader *reader)
{
    while (*reader->next && !line_end_size(reader->next))
        reader->next++;
}

static void skip_blanks_and_comment(struct word_reader *reader)
{
    do
        reader->next = skip_blanks(reader->next);
    while (skip_continuation(reader));
    if (*reader->next == '#')
        skip_to_line_end(reader);
}

static bool ends_command(const char *text)
{
    return !*text || *text == ';' || line_end_size(text);
}

/* These two return the end of what they stored, or NULL if a quote is never closed. */
static char *read_quoted(struct word_reader *reader, char quote, char *out)
{
    while (*reader->next != quote) {
        if (!*reader->next)
            return NULL;
        if (quote == '"' && skip_continuation(reader))
            continue;
        if (quote == '"' && *reader->next == '\\' && reader->next[1] &&
            strchr("\"\\$`", reader->next[1]))
            reader->next++;
        *out++ = take(reader);
    }
    reader->next++;
    return out;
}

static char *read_word(struct word_reader *reader, char *out)
{
    while (out && !ends_command(reader->next) && !is_blank(*reader->next)) {
        if (skip_continuation(reader))
            continue;
        char c = take(reader);

        if (c == '\'' || c == '"')
            out = read_quoted(reader, c, out);
        else if (c == '\\' && *reader->next)
            *out++ = take(reader);
        else
            *out++ = c;
    }
    return out;
}

enum words_result words_next(struct word_reader *reader, struct words *words,
                             struct problem *problem)
{
    char *out = words->storage;
    size_t count = 0;

    for (skip_blanks_and_comment(reader); ends_command(reader->next);
         skip_blanks_and_comment(reader)) {
        if (!*reader->next)
            return WORDS_END;
        take(reader);
    }
    struct word_reader start = *reader;

    words->line = start.line;
    for (; !ends_command(reader->next); skip_blanks_and_comment(reader)) {
        words->word[min_u64(count++, MAX_WORDS)] = out;
        out = read_word(reader, out);
        if (!out) {
            /* The open quote swallowed every later line; give them back. */
            *reader = start;
            skip_to_line_end(reader);
            problem_set(problem, "a quote is not closed");
            return WORDS_BAD;
        }
        *out++ = '\0';
    }
    if (count > MAX_WORDS) {
        problem_set(problem, "a command may have at most %'d words", MAX_WORDS);
        return WORDS_BAD;
    }
    words->word[words->count = count] = NULL;
    return WORDS_COMMAND;
}
