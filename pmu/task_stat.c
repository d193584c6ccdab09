/* The seven default events as single counters of one task. */
#include "internal/bank.h"
#include "internal/stat_line.h"
#include "internal/text.h"
#include "stat.h"

enum {
    HUNDRED_PERCENT = 100,
    NOTE_SIZE = 128,
};

static void release_all(struct pmu_bank *bank, struct pmu_task_stat *stat)
{
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++)
        pmu_counter_release(bank, &stat->counter[i]);
    stat->task = NULL;
}

/* An event that this CPU cannot count is no error, and gets no counter. */
static enum pmu_result allocate(struct pmu_bank *bank, struct pmu_task_stat *stat,
                                enum pmu_generic generic, unsigned rings, bool pinned)
{
    struct pmu_counter *counter = &stat->counter[generic];
    struct pmu_event event;

    pmu_event_generic(&bank->sampler.pmu->caps, generic, rings, &event);
    if (event.slots & PMU_CLOCK_SLOTS)
        event.rings = PMU_RING_ALL; /* as its note says */
    enum pmu_result result =
        pinned ? pmu_counter_allocate(bank, counter, stat->task, &event, 0)
               : pmu_counter_allocate_multiplexed(bank, counter, stat->task, &event);
    if (result == PMU_ERROR_UNSUPPORTED && event.status != PMU_NOT_SUPPORTED)
        pmu_event_unsupported(&event, "no usable counter can count it");
    stat->status[generic] = event.status;
    stat->note[generic] = event.note;
    return result == PMU_ERROR_UNSUPPORTED ? PMU_OK : result;
}

/* Those that are pinned come first, so that none of the others has to make way. */
static enum pmu_result start_all(struct pmu_bank *bank, struct pmu_task_stat *stat, uint32_t pinned)
{
    const uint32_t rounds[] = {pinned, ~pinned};
    enum pmu_result result = PMU_OK;

    for (size_t round = 0; round < PMU_LENGTH(rounds); round++)
        for (unsigned i = 0; i < PMU_DEFAULT_EVENTS && result == PMU_OK; i++)
            if (rounds[round] >> i & 1 && stat->status[i] != PMU_NOT_SUPPORTED)
                result = pmu_counter_start(bank, &stat->counter[i]);
    return result;
}

static bool is_counting_for(const struct pmu_task_stat *stat, const struct pmu_task *task)
{
    for (const struct pmu_counter *counter = task->first; counter; counter = counter->next)
        if ((uintptr_t)counter - (uintptr_t)stat->counter < sizeof stat->counter)
            return true;
    return false;
}

enum pmu_result pmu_task_stat_start(struct pmu_bank *bank, struct pmu_task_stat *stat,
                                    struct pmu_task *task, unsigned rings, uint32_t pinned)
{
    enum pmu_result result = PMU_OK;

    if (task && is_counting_for(stat, task))
        return PMU_ERROR_ARGUMENT;
    pmu_zero(stat, sizeof *stat);
    if (!task)
        return PMU_ERROR_ARGUMENT;
    if (!bank->sampler.pmu)
        return PMU_ERROR_UNUSABLE;
    if (pmu_task_is_elsewhere(bank, task))
        return PMU_ERROR_WRONG_CPU;
    stat->task = task;
    for (unsigned i = 0; i < PMU_DEFAULT_EVENTS && result == PMU_OK; i++)
        result = allocate(bank, stat, (enum pmu_generic)i, rings, pinned >> i & 1);
    if (result == PMU_OK)
        result = start_all(bank, stat, pinned);
    if (result != PMU_OK)
        release_all(bank, stat);
    return result;
}

enum pmu_result pmu_task_stat_read(struct pmu_bank *bank, struct pmu_task_stat *stat)
{
    enum pmu_result result = stat->task ? PMU_OK : PMU_ERROR_ARGUMENT;

    for (size_t i = 0; i < PMU_DEFAULT_EVENTS && result == PMU_OK; i++)
        if (stat->status[i] != PMU_NOT_SUPPORTED)
            result = pmu_counter_read_value(bank, &stat->counter[i], &stat->value[i]);
    return result;
}

enum pmu_result pmu_task_stat_end(struct pmu_bank *bank, struct pmu_task_stat *stat)
{
    enum pmu_result result = pmu_task_stat_read(bank, stat);

    if (result == PMU_OK)
        release_all(bank, stat);
    return result;
}

/* The share is rounded down, so an estimate never claims 100%. */
static const char *note_on(const struct pmu_counter_value *value, const char *event_note,
                           char buffer[NOTE_SIZE])
{
    char digits[PMU_NUMBER_SIZE];

    if (value->status == PMU_VALUE_INVALID)
        return "a task switch or a register failed";
    if (value->status == PMU_VALUE_NOT_COUNTED)
        return value->time_enabled ? "no counter was ever free for it" : event_note;
    if (value->status == PMU_VALUE_EXACT)
        return event_note;
    uint64_t share = pmu_scale(value->time_running, HUNDRED_PERCENT, value->time_enabled);
    PMU_FORMAT(buffer, NOTE_SIZE, "estimated from {0}% of the time{1}{2}",
               pmu_format_number(digits, share, PMU_DECIMAL, 0), event_note ? "; " : "",
               event_note ? event_note : "");
    return buffer;
}

void pmu_task_stat_print(const struct pmu_task_stat *stat,
                         void (*write)(void *context, const char *line), void *context)
{
    for (size_t i = 0; i < PMU_DEFAULT_EVENTS; i++) {
        const struct pmu_counter_value *value = &stat->value[i];
        bool has_count = value->status == PMU_VALUE_EXACT || value->status == PMU_VALUE_SCALED;
        char note[NOTE_SIZE], line[PMU_STAT_LINE_SIZE];

        pmu_format_stat_line(line, (enum pmu_generic)i, stat->status[i],
                             has_count ? &value->estimate : NULL,
                             note_on(value, stat->note[i], note));
        write(context, line);
    }
}
