#include "kernel/sample/timeline.h"

#include "lib/libc.h"

/* For each rank, one more than the index of its latest streak; and the first streak that may still
 * grow. */
struct grouping {
    uint32_t *latest;
    size_t first_open, capacity;
};

static bool add_to_streak(struct timeline *timeline, struct grouping *grouping, uint32_t rank)
{
    if (grouping->latest[rank] <= grouping->first_open) {
        if (timeline->streak_count == grouping->capacity)
            return false;
        timeline->streaks[timeline->streak_count++] = (struct streak){.rank = rank};
        grouping->latest[rank] = timeline->streak_count;
    }
    timeline->streaks[grouping->latest[rank] - 1].count++;
    return true;
}

/* False if slices of this size give too many streaks. */
static bool group(struct timeline *timeline, struct grouping *grouping,
                  const struct sampling *sampling)
{
    uint64_t index = 0;

    timeline->streak_count = grouping->first_open = 0;
    for (const struct sample *sample = sampling->options.buffer; sample < sampling->next;
         sample = sample_after(sample, &sampling->options), index++) {
        /* The streak that ends one slice may go on in the next. */
        if (index && index % timeline->slice == 0)
            grouping->first_open = timeline->streak_count - 1;
        if (!add_to_streak(timeline, grouping, sample->address[0]))
            return false;
    }
    return true;
}

static bool find_order(struct timeline *timeline, const struct sampling *sampling, uint64_t samples,
                       size_t ranks)
{
    struct grouping grouping = {.capacity = min_u64(samples, TIMELINE_STREAKS + ranks)};

    timeline->streaks = SCRATCH_ARRAY(struct streak, grouping.capacity);
    struct memory_mark mark = memory_mark();

    grouping.latest = SCRATCH_ARRAY(uint32_t, ranks);
    if (!timeline->streaks || !grouping.latest)
        return false;
    for (timeline->slice = 1; !group(timeline, &grouping, sampling); timeline->slice *= 2)
        memset(grouping.latest, 0, ranks * sizeof(*grouping.latest));
    memory_release(mark);
    return true;
}

static bool find_times(struct timeline *timeline, const struct sampling *sampling, uint64_t samples)
{
    uint64_t index = 0;

    timeline->duration = sampling->stop_tsc - sampling->start_tsc;
    timeline->step = max_u64((samples + TIMELINE_TIMES - 1) / TIMELINE_TIMES, 1);
    timeline->times = SCRATCH_ARRAY(uint64_t, min_u64(samples, TIMELINE_TIMES + 1));
    if (!timeline->times)
        return false;
    for (const struct sample *sample = sampling->options.buffer; sample < sampling->next;
         sample = sample_after(sample, &sampling->options), index++)
        if (index % timeline->step == 0 || index + 1 == samples)
            timeline->times[timeline->time_count++] =
                (sample->tsc - sampling->start_tsc) % BIT(SAMPLE_TSC_BITS);
    return true;
}

bool timeline_make(struct timeline *timeline, const struct sampling *sampling, uint64_t samples,
                   size_t ranks)
{
    bool details_have_order = samples_have_details(&sampling->options);

    return (details_have_order || find_order(timeline, sampling, samples, ranks)) &&
           find_times(timeline, sampling, samples);
}
