#include "lib/problem.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/string.h"

#define LONGEST_COMPARED 64

bool problem_set(struct problem *problem, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    format_list(problem->text, sizeof(problem->text), pattern, arguments);
    va_end(arguments);
    return false;
}

void name_list_add(struct name_list *list, const char *quote, const char *name)
{
    size_t room = sizeof(list->text) - sizeof(" and 4,294,967,295 more") - strlen(list->text);

    list->count++;
    if (strlen(", ") + 2 * strlen(quote) + strlen(name) > room)
        list->left_out++;
    else
        format_append(list->text, sizeof(list->text), "%s%s%s%s", *list->text ? ", " : "", quote,
                      name, quote);
}

const char *name_list_text(struct name_list *list)
{
    if (list->left_out && *list->text)
        format_append(list->text, sizeof(list->text), " and %'zu more", list->left_out);
    else if (list->left_out)
        format(list->text, sizeof(list->text), "%'zu name%s too long to show", list->left_out,
               list->left_out > 1 ? "s" : "");
    return list->text;
}

/* Edits between two words, where swapping neighbours is one edit. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            char x = to_lower(a[i - 1]), y = to_lower(b[j - 1]);
            uint64_t best = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;

            best = min_u64(best, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == to_lower(b[j - 2]) && y == to_lower(a[i - 2]))
                best = min_u64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t typed = strlen(suggestion->word), known = strlen(candidate);
    uint64_t most_edits = 1 + typed / 4;
    bool is_longer_form = typed >= 3 && after_prefix(candidate, suggestion->word);

    if (typed > LONGEST_COMPARED || known > LONGEST_COMPARED ||
        (max_u64(typed, known) - min_u64(typed, known) > most_edits && !is_longer_form))
        return;
    unsigned distance = edit_distance(suggestion->word, typed, candidate, known);
    bool near = (distance <= most_edits && distance < typed) || is_longer_form;

    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool problem_unknown(struct problem *problem, const char *kind, const struct suggestion *suggestion,
                     const char *advice)
{
    if (suggestion->best)
        return problem_set(problem, "unknown %s '%.100s': did you mean '%s'?", kind,
                           suggestion->word, suggestion->best);
    return problem_set(problem, "unknown %s '%.100s': %s", kind, suggestion->word, advice);
}
