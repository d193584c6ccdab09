#include "kernel/report/profile.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/log/packer.h"
#include "kernel/report/noise.h"
#include "kernel/report/stat.h"
#include "lib/crc32.h"

/* Short lines survive terminals and serial-over-LAN, which cut long ones. */
#define ADDRESSES_PER_RECORD 40
#define SYMBOLS_PER_RECORD   12
#define TIMES_PER_RECORD     70
#define DIGITS_PER_RECORD    800

static void object_record(const struct object *object)
{
    log_result("object");
    json_string("name", object->name);
    json_hex("start", object->start);
    json_hex("end", object->end);
    json_hex("bias", object->bias);
    json_bool("user", object->user);
    if (object == kernel_object())
        json_string("build_id", kernel_build_id());
    else
        json_number("crc32", crc32_update(0, object->file, object->file_size));
    json_string("path", object->path);
    json_end();
}

static const struct hotspot *next_of(const struct object *object, const struct hotspot *function,
                                     const struct hotspot *end)
{
    while (function < end && (function->object != object || !function->symbol))
        function++;
    return function;
}

static void symbol_records(const struct hotspots *seen, const struct object *object)
{
    const struct hotspot *end = seen->functions + seen->count;

    for (const struct hotspot *function = next_of(object, seen->functions, end); function < end;) {
        log_result("symbols");
        json_string("object", object->name);
        json_begin_array("symbols");
        for (unsigned i = 0; i < SYMBOLS_PER_RECORD && function < end; i++) {
            json_begin_array(NULL);
            json_hex(NULL, function->symbol->start);
            json_number(NULL, symbol_end(object, function->symbol) - function->symbol->start);
            json_string(NULL, function->symbol->name);
            json_end_array();
            function = next_of(object, function + 1, end);
        }
        json_end_array();
        json_end();
    }
}

static bool was_seen(const struct hotspots *seen, const struct object *object)
{
    for (size_t i = 0; i < seen->count; i++)
        if (seen->functions[i].object == object)
            return true;
    return false;
}

void report_object_records(const struct hotspots *seen)
{
    object_record(kernel_object());
    symbol_records(seen, kernel_object());
    for (const struct object *object = seen->workload; object; object = object->next) {
        if (object != seen->workload && !was_seen(seen, object))
            continue;
        object_record(object);
        symbol_records(seen, object);
    }
}

static void begin_event_record(const char *type, const struct profile *profile)
{
    log_result(type);
    json_number("cpu", profile->cpu);
    json_string("event", profile->name);
}

static void sample_records(const struct profile *profile)
{
    for (size_t i = 0; i < profile->stack_count;) {
        begin_event_record("samples", profile);
        json_begin_array("stacks");
        for (size_t written = 0; written < ADDRESSES_PER_RECORD && i < profile->stack_count; i++) {
            const struct stack *stack = profile->stacks[i];

            json_begin_array(NULL);
            json_number(NULL, stack->count);
            for (size_t level = 0; level < stack->depth; level++)
                json_hex(NULL, stack->address[level]);
            json_end_array();
            written += stack->depth;
        }
        json_end_array();
        json_end();
    }
}

static void order_records(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    char text[DIGITS_PER_RECORD + 2 * LONGEST_PACKED_NUMBER];

    for (size_t i = 0; i < timeline->streak_count;) {
        char *end = text;

        for (; i < timeline->streak_count && end < text + DIGITS_PER_RECORD; i++) {
            const struct streak *streak = &timeline->streaks[i];

            end = pack_number(end, 2 * (uint64_t)streak->rank + (streak->count > 1));
            if (streak->count > 1)
                end = pack_number(end, streak->count);
        }
        begin_event_record("order", profile);
        json_number("slice", timeline->slice);
        json_span("streaks", text, end - text);
        json_end();
    }
}

static void time_records(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;

    for (size_t i = 0; i < timeline->time_count;) {
        begin_event_record("times", profile);
        json_number("step", timeline->step);
        json_begin_array("tsc");
        for (unsigned written = 0; written < TIMES_PER_RECORD && i < timeline->time_count;
             written++)
            json_number(NULL, timeline->times[i++]);
        json_end_array();
        json_end();
    }
}

static void detail_records(const struct profile *profile)
{
    for (size_t done = 0; done < profile->details_size; done += DIGITS_PER_RECORD) {
        begin_event_record("details", profile);
        json_span("values", profile->details + done,
                  min_u64(profile->details_size - done, DIGITS_PER_RECORD));
        json_end();
    }
}

static void json_what_samples_have(const struct profile *profile)
{
    static const char *const call_graphs[] = {
        [CALL_GRAPH_FP] = "fp", [CALL_GRAPH_DWARF] = "dwarf", [CALL_GRAPH_LBR] = "lbr"};
    const struct sample_options *options = &profile->options;

    json_bool("chains", samples_have_chains(options));
    json_string("call_graph", call_graphs[options->call_graph]);
    if (profile->facility) {
        json_string("facility", profile->facility == PMU_PEBS ? "pebs" : "ibs");
        json_number("precision", profile->event->precision);
    }
    if (options->with_data)
        json_bool("data", true);
    if (options->branch_kinds) {
        json_number("branches", options->branch_kinds);
        json_bool("predictions", profile->tells_mispredictions);
    }
}

void report_profile_records(const struct profile *profile)
{
    begin_event_record("profile", profile);
    json_benchmark();
    json_string("status", pmu_status_name(profile->status));
    json_string("note", profile->note);
    json_hex("encoding", profile->event->select);
    json_string("rings", rings_name(profile->event->rings));
    json_number("period", profile->period);
    json_number("samples", profile->samples);
    json_number("lost", profile->lost);
    json_number("stray", profile->stray);
    json_number("skipped", profile->skipped);
    json_number("events", profile->events);
    json_number("tsc", profile->timeline.duration);
    json_bool("throttled", profile->throttled);
    json_bool("missed", profile->missed);
    json_what_samples_have(profile);
    if (is_modelled(profile->event->generic))
        json_bool("modelled", true);
    json_end();
    sample_records(profile);
    order_records(profile);
    time_records(profile);
    detail_records(profile);
    report_noise_record(profile->cpu, &profile->noise);
}

void report_unsampled_record(const struct profile *profile)
{
    begin_event_record("unsampled", profile);
    json_benchmark();
    json_string("status", pmu_status_name(profile->status));
    json_string("reason", profile->note);
    json_end();
}
