#include "kernel/measure/countable.h"

#include "kernel/request/files.h"

static const struct file *find_file(void)
{
    const struct file *file = files_find(COUNTABLE_FILE);

    return file && file->size >= sizeof(struct countable_head) ? file : NULL;
}

const struct countable_head *countable_head(void)
{
    const struct file *file = find_file();

    return file ? (const void *)file->data : NULL;
}

static const struct countable_row *find_row(const struct file *file, const struct pmu_caps *caps,
                                            const struct pmu_event *event)
{
    const struct countable_row *rows = (const void *)(file->data + sizeof(struct countable_head));
    size_t count = (file->size - sizeof(struct countable_head)) / sizeof(*rows);

    for (const struct countable_row *row = rows; row < rows + count; row++)
        if ((event->select & row->mask) == row->select &&
            (!row->core_type || row->core_type == caps->core_type) &&
            (!row->extra_bits || row->extra_bits & event->extra_value))
            return row;
    return NULL;
}

/* A fixed counter or a clock has no code to go by. */
static bool has_code(const struct pmu_event *event)
{
    return event->status != PMU_NOT_SUPPORTED && event->slots & PMU_GENERAL_SLOTS;
}

void countable_check(const struct pmu_caps *caps, struct pmu_event *event)
{
    const struct file *file = find_file();

    if (file && has_code(event) && !find_row(file, caps, event)) {
        event->status = PMU_NOT_SUPPORTED;
        event->note = NOT_MODELLED;
    }
}

bool countable_has_l3_event(uint64_t select)
{
    const struct file *file = find_file();
    const struct pmu_event event = {.select = (select & PMU_SELECT_CODE) | COUNTABLE_L3};

    return !file || find_row(file, &(struct pmu_caps){0}, &event);
}

bool countable_is_timed(const struct pmu_caps *caps, const struct pmu_event *event)
{
    const struct file *file = find_file();

    if (!file || !has_code(event))
        return event->generic != PMU_INSTRUCTIONS;
    const struct countable_row *row = find_row(file, caps, event);

    return !row || row->is_timed;
}
