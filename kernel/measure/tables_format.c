#include "kernel/measure/tables.h"

#include "lib/libc.h"

#define MAGIC        "bareperf tables 1\n"
#define METRIC_TEXTS (sizeof(struct listed_metric) / sizeof(const char *))

struct file_head {
    char magic[24];
    struct part {
        uint32_t start, size;
    } events, metrics;
};

/* The sets come next, then the metrics, and then the text that both refer to. */
struct metrics_head {
    uint32_t set_count, metric_count;
    struct metric_set_row {
        uint32_t title, first, count;
    } sets[];
};

static const uint32_t *texts_of(const struct metrics_head *head, size_t metric)
{
    return (const uint32_t *)&head->sets[head->set_count] + metric * METRIC_TEXTS;
}

static const char *text_at(const struct metrics_head *head, uint32_t offset)
{
    return (const char *)texts_of(head, head->metric_count) + offset;
}

static bool metrics_are_sound(const struct metrics_head *head, size_t size)
{
    if (size <= sizeof(*head) || ((const char *)head)[size - 1])
        return false;
    uint64_t words = (uint64_t)head->metric_count * METRIC_TEXTS;
    uint64_t rows =
        sizeof(*head) + head->set_count * sizeof(*head->sets) + words * sizeof(uint32_t);

    if (rows >= size)
        return false;
    for (const struct metric_set_row *set = head->sets; set < head->sets + head->set_count; set++)
        if (set->title >= size - rows || (uint64_t)set->first + set->count > head->metric_count)
            return false;
    for (uint64_t i = 0; i < words; i++)
        if (texts_of(head, 0)[i] >= size - rows)
            return false;
    return true;
}

static bool lies_within(struct part part, size_t size)
{
    return part.start % sizeof(uint64_t) == 0 && (uint64_t)part.start + part.size <= size;
}

bool tables_read(struct tables *read, const void *file, size_t size)
{
    const struct file_head *head = file;

    if (size < sizeof(*head) || memcmp(head->magic, MAGIC, sizeof(MAGIC)) != 0 ||
        !lies_within(head->events, size) || !lies_within(head->metrics, size))
        return false;
    read->metrics = (const void *)((const char *)file + head->metrics.start);
    read->events = pmu_load_tables(&read->loaded, (const char *)file + head->events.start,
                                   head->events.size, &pmu_vendor_tables);
    return read->events && metrics_are_sound(read->metrics, head->metrics.size);
}

bool tables_metric(const struct tables *from, const char *list_title, size_t index,
                   struct listed_metric *metric)
{
    const struct metrics_head *head = from->metrics;

    for (size_t i = 0; head && list_title && i < head->set_count; i++) {
        const struct metric_set_row *set = &head->sets[i];

        if (index >= set->count || strcmp(text_at(head, set->title), list_title) != 0)
            continue;
        const char *texts[METRIC_TEXTS];

        for (size_t each = 0; each < METRIC_TEXTS; each++)
            texts[each] = text_at(head, texts_of(head, set->first + index)[each]);
        memcpy(metric, texts, sizeof(*metric));
        return true;
    }
    return false;
}
