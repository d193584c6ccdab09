#include "kernel/bench/events.h"

#include "kernel/log/log.h"
#include "kernel/request/files.h"
#include "lib/format.h"
#include "lib/libc.h"

#define MOST_ERRORS    5 /* that are shown for one file */
#define DEFAULT_EVENTS "instructions,cycles"

static const struct {
    const char *event, *label;
} fixed_counters[] = {
    {"tsc", "RDTSC"},
    {"instructions", "Instructions retired"},
    {"cycles", "Core cycles"},
    {"ref-cycles", "Reference cycles"},
};

static const char *decode_config(const char *name, struct problem *problem)
{
    const struct file *file = files_require(name, problem);

    return file ? files_decode_text(file, CONFIG_MAX_SIZE, problem) : NULL;
}

/* `problem` is what is wrong with the line's fields, or NULL. */
static enum status add_line(struct bench_events *events, struct config_line line, const char *file,
                            unsigned number, const struct problem *problem)
{
    size_t size = problem ? strlen(file) + sizeof(" line 4294967295: ") + strlen(problem->text) : 0;
    char *flaw = problem ? memory_scratch(size, 1) : NULL;

    if (events->line_count == PMU_MAX_EVENTS)
        return log_error(STATUS_BAD_REQUEST, "with %.100s there are more than %'d events", file,
                         PMU_MAX_EVENTS);
    if (problem && !flaw)
        return log_out_of_memory("the events");
    line.flaw = problem ? format(flaw, size, "%s line %u: %s", file, number, problem->text) : NULL;
    events->lines[events->line_count++] = line;
    return STATUS_OK;
}

static enum status read_config(struct bench_events *events, const char *name)
{
    struct problem problem;
    struct config_reader reader = {.next = decode_config(name, &problem)};
    size_t earlier = events->line_count, bad_lines = 0;
    enum status status = reader.next ? STATUS_OK : log_bad_request(&problem);
    struct config_line line;
    enum config_result result;

    while (status == STATUS_OK && (result = config_next(&reader, &line, &problem)) != CONFIG_END) {
        if (result != CONFIG_BAD)
            status = add_line(events, line, name, reader.line,
                              result == CONFIG_FLAWED ? &problem : NULL);
        else if (bad_lines++ < MOST_ERRORS)
            log_error(STATUS_BAD_REQUEST, "%.100s line %u: %s", name, reader.line, problem.text);
    }
    if (bad_lines > MOST_ERRORS)
        log_note("%.100s has %'zu more lines that name no event", name, bad_lines - MOST_ERRORS);
    events->bad_lines += bad_lines;
    if (status != STATUS_OK || events->line_count > earlier)
        return status;
    if (!bad_lines)
        log_note("%.100s has no events, only comments and empty lines", name);
    return bad_lines ? STATUS_BAD_REQUEST : STATUS_OK;
}

enum status bench_events_read(struct bench_events *events, const struct bench_options *options)
{
    struct word_list *lists = &events->lists;

    *events = (struct bench_events){
        .lists.words =
            SCRATCH_ARRAY(const char *, COUNT_OF(fixed_counters) + options->event_lists.count),
        .lines = memory_scratch_raw(PMU_MAX_EVENTS * sizeof(struct config_line), sizeof(uint64_t)),
    };
    if (!lists->words || !events->lines)
        return log_out_of_memory("the events");
    for (size_t i = 0; i < options->configs.count; i++) {
        enum status status = read_config(events, options->configs.words[i]);

        if (status != STATUS_OK)
            return status;
    }
    for (size_t i = 0; options->fixed_counters && i < COUNT_OF(fixed_counters); i++)
        lists->words[lists->count++] = fixed_counters[i].event;
    for (size_t i = 0; i < options->event_lists.count; i++)
        lists->words[lists->count++] = options->event_lists.words[i];
    if (!lists->count && !events->line_count)
        lists->words[lists->count++] = DEFAULT_EVENTS;
    return STATUS_OK;
}

enum status bench_events_append(const struct bench_events *events, const struct pmu_caps *caps,
                                struct plan *plan)
{
    struct plan parsed = *plan;
    size_t total = parsed.count + events->line_count;

    if (total > PMU_MAX_EVENTS)
        return log_error(STATUS_BAD_REQUEST, "there are more than %'d events", PMU_MAX_EVENTS);
    plan->events = SCRATCH_ARRAY(struct pmu_event, total);
    plan->names = SCRATCH_ARRAY(const char *, total);
    if (!plan->events || !plan->names)
        return log_out_of_memory("the events");
    memcpy(plan->events, parsed.events, parsed.count * sizeof(*plan->events));
    memcpy(plan->names, parsed.names, parsed.count * sizeof(*plan->names));
    for (size_t i = 0; i < events->line_count; i++, plan->count++) {
        config_make_event(&events->lines[i], caps, &plan->events[plan->count]);
        plan->names[plan->count] = events->lines[i].name;
    }
    return STATUS_OK;
}

const struct config_line *bench_event_msr_line(const struct bench_events *events,
                                               const struct plan *plan, size_t index)
{
    size_t first = plan->count - events->line_count;

    return index >= first && events->lines[index - first].reads_msr ? &events->lines[index - first]
                                                                    : NULL;
}

const char *bench_event_label(const struct bench_options *options, const struct plan *plan,
                              size_t index)
{
    bool is_fixed = options->fixed_counters && index < COUNT_OF(fixed_counters);

    return is_fixed ? fixed_counters[index].label : plan->names[index];
}
