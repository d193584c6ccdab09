#include "kernel/check/catalogue.h"

#include "lib/libc.h"
#include "lib/string.h"

static const struct check *const tables[] = {
    survey_checks,    reset_checks,    register_checks,  refusal_checks, control_checks,
    isolation_checks, event_checks,    together_checks,  filter_checks,  ring_checks,
    exact_checks,     overflow_checks, interrupt_checks, period_checks,  replay_checks,
    topdown_checks,   pebs_checks,     ibs_checks,       lbr_checks,     measurement_checks,
    travel_checks,
};

static void select_all(struct selection *selection)
{
    selection->count = 0;
    for (unsigned i = 0; i < COUNT_OF(tables); i++)
        for (const struct check *check = tables[i]; check->name; check++)
            if (selection->count < MAX_CHECKS)
                selection->checks[selection->count++] = check;
}

/* A mistyped pattern may have meant a whole name or the part on either side of its dot. */
static bool matches_some(const struct selection *all, const char *pattern, struct problem *problem)
{
    struct suggestion suggestion = {.word = pattern};
    char groups[MAX_CHECKS][16];

    for (unsigned i = 0; i < all->count; i++) {
        const char *name = all->checks[i]->name, *dot = strchr(name, '.');

        if (name_matches(name, pattern))
            return true;
        suggestion_offer(&suggestion, name);
        suggestion_offer(&suggestion, dot + 1);
        suggestion_offer(&suggestion,
                         format(groups[i], sizeof(groups[i]), "%.*s", (int)(dot - name), name));
    }
    return problem_unknown(problem, "check", &suggestion, "`check --list` shows them all");
}

bool catalogue_select(struct selection *selection, char *const *patterns, unsigned pattern_count,
                      struct problem *problem)
{
    unsigned kept = 0;

    select_all(selection);
    for (unsigned i = 0; i < pattern_count; i++)
        if (!matches_some(selection, patterns[i], problem))
            return false;
    for (unsigned i = 0; i < selection->count; i++) {
        bool wanted = pattern_count == 0;

        for (unsigned j = 0; j < pattern_count; j++)
            wanted |= name_matches(selection->checks[i]->name, patterns[j]);
        if (wanted)
            selection->checks[kept++] = selection->checks[i];
    }
    selection->complete = kept == selection->count;
    selection->count = kept;
    return true;
}
