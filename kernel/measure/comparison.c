#include "kernel/measure/comparison.h"

#include "arch/memory.h"
#include "lib/libc.h"

/* Two counts that only flip between two values would each stay put, and apart, once in 128. */
#define STEADY_ROUNDS 4

/* Each interval is a 99% one at least, and all together are wrong at most once in 25. */
#define LEAST_ODDS  100
#define ODDS_OF_ALL 25

static struct gathered *find(struct gathered *list, const char *region, size_t event)
{
    for (; list; list = list->next)
        if (list->event == event &&
            (region && list->region.name ? strcmp(region, list->region.name) == 0
                                         : region == list->region.name))
            return list;
    return NULL;
}

const struct gathered *contender_find(const struct contender *contender,
                                      const struct gathered *other)
{
    return find(contender->counts, other->region.name, other->event);
}

struct round {
    struct contender *contender;
    uint64_t most_rounds;
    struct arena *arena;
};

static struct gathered *add_gathered(const struct round *round, const struct measurement *part,
                                     size_t event)
{
    struct gathered *gathered = arena_take(round->arena, sizeof(*gathered));
    struct gathered **end = &round->contender->counts;
    const struct count *count = &part->counts[event];

    if (!gathered)
        return NULL;
    if (part->region)
        gathered->region =
            (struct region){.name = arena_copy_text(round->arena, part->region->name),
                            .is_function = part->region->is_function};
    gathered->calls = part->calls;
    gathered->event = event;
    gathered->count = *count;
    gathered->count.name = arena_copy_text(round->arena, count->name);
    gathered->count.note = arena_copy_text(round->arena, count->note);
    gathered->count.series = &gathered->series;
    gathered->series.raw = arena_take(round->arena, round->most_rounds * sizeof(uint64_t));
    while (*end)
        end = &(*end)->next;
    *end = gathered;
    return gathered->count.name && gathered->series.raw && (!part->region || gathered->region.name)
               ? gathered
               : NULL;
}

static bool has_varied(const struct series *series)
{
    for (uint64_t run = 1; run < series->runs; run++)
        if (series->raw[run] != series->raw[0])
            return true;
    return false;
}

/* Each round measures its own overhead, and the first round's stands for them all. */
static void add_reading(struct gathered *gathered, const struct count *count, struct arena *arena)
{
    struct count *all = &gathered->count;
    struct series *series = &gathered->series;

    series->raw[series->runs++] = statistics_mean(&count->value) + all->overhead;
    if (count_has_value(all) && !count_has_value(count)) {
        all->status = count->status;
        all->note = arena_copy_text(arena, count->note);
    }
    if (!all->doubt)
        all->doubt = all->exact && has_varied(series) ? series_doubt(series) : count->doubt;
    all->exact &= !all->doubt;
}

static bool add_part(const struct round *round, const struct measurement *part)
{
    for (size_t event = 0; event < part->count; event++) {
        struct gathered *gathered =
            find(round->contender->counts, part->region ? part->region->name : NULL, event);

        if (!gathered && !(gathered = add_gathered(round, part, event)))
            return false;
        add_reading(gathered, &part->counts[event], round->arena);
    }
    return true;
}

bool contender_add_round(struct contender *contender, const struct measurement *measurement,
                         uint64_t most_rounds, struct arena *arena)
{
    struct round round = {contender, most_rounds, arena};
    bool fits = add_part(&round, measurement);

    for (size_t i = 0; fits && i < measurement->region_count; i++)
        fits = !measurement->regions[i].has_rows || add_part(&round, &measurement->regions[i]);
    contender->cpu = measurement->cpu;
    contender->rounds++;
    return fits;
}

static bool is_steady(const struct count *count)
{
    return count->exact || (count->series->runs >= STEADY_ROUNDS && !has_varied(count->series));
}

bool contender_is_settled(const struct contender *contender)
{
    for (const struct gathered *each = contender->counts; each; each = each->next)
        if (count_has_value(&each->count) && !is_steady(&each->count))
            return false;
    return true;
}

bool contender_summarise(struct contender *contender)
{
    for (struct gathered *each = contender->counts; each; each = each->next) {
        struct count *count = &each->count;

        if (count_has_value(count) && each->series.runs < contender->rounds) {
            count->status = PMU_NOT_COUNTED;
            count->note = "the region was not entered in every run";
        }
        count->raw = count->value = (struct statistics){0};
        if (!count_add_statistics(count))
            return false;
    }
    return true;
}

bool comparison_choose_confidence(const struct contender *contenders, size_t count,
                                  struct confidence *confidence)
{
    uint64_t intervals = 0, *room = SCRATCH_ARRAY(uint64_t, signed_rank_room(contenders->rounds));

    for (size_t i = 1; i < count; i++) {
        for (const struct gathered *each = contenders[i].counts; each; each = each->next) {
            const struct gathered *baseline = contender_find(contenders, each);

            intervals += baseline && count_has_value(&baseline->count) &&
                         count_has_value(&each->count) &&
                         !(is_steady(&baseline->count) && is_steady(&each->count));
        }
    }
    confidence->odds = max_u64(LEAST_ODDS, ODDS_OF_ALL * intervals);
    confidence->cut = room ? signed_rank_cut(contenders->rounds, confidence->odds, room) : 0;
    return room;
}

static enum verdict verdict_on(struct fraction low, struct fraction high, enum verdict otherwise)
{
    if (low.numerator > low.denominator)
        return VERDICT_MORE;
    return high.numerator < high.denominator ? VERDICT_LESS : otherwise;
}

struct comparison comparison_of(const struct count *baseline, const struct count *count,
                                struct confidence confidence)
{
    struct comparison result = {.is_plain = is_steady(baseline) && is_steady(count)};
    uint64_t first[MOST_PAIRS], second[MOST_PAIRS], rounds = count->series->runs;

    if (result.is_plain) {
        struct fraction ratio = {count_in_run(count, 0), count_in_run(baseline, 0)};

        result.verdict = verdict_on(ratio, ratio, VERDICT_SAME);
        result.ratio.estimate = result.verdict == VERDICT_SAME ? (struct fraction){1, 1} : ratio;
        return result;
    }
    for (uint64_t run = 0; run < rounds; run++) {
        first[run] = count_in_run(baseline, run);
        second[run] = count_in_run(count, run);
    }
    result.ratio = paired_ratio_of(first, second, rounds, confidence.cut);
    result.verdict = result.ratio.has_interval
                         ? verdict_on(result.ratio.low, result.ratio.high, VERDICT_UNCLEAR)
                         : VERDICT_TOO_FEW_RUNS;
    return result;
}
