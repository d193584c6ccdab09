#include "kernel/report/bench.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/report/noise.h"
#include "kernel/report/stat.h"

#define TEXT_DECIMALS     2
#define RECORD_DECIMALS   6
#define READINGS_PER_NOTE 10

static const char *const aggregate_names[] = {
    [AGGREGATE_AVG] = "avg",
    [AGGREGATE_MEDIAN] = "median",
    [AGGREGATE_MIN] = "min",
    [AGGREGATE_MAX] = "max",
};

static void json_figure(const char *name, struct figure figure)
{
    json_decimal(name, figure_text(figure, RECORD_DECIMALS).text);
}

static void bench_record(const struct bench_result *result, const struct bench_count *count)
{
    const struct bench_options *options = result->options;
    bool has_value = pmu_is_placed(&count->placement);

    log_result("bench");
    json_string("event", count->name);
    json_number("cpu", options->cpu);
    json_benchmark();
    json_number("code_crc32", result->code_crc32);
    json_string("status", pmu_status_name(count->placement.status));
    json_string(has_value ? "note" : "reason", count->placement.note);
    if (has_value) {
        json_number("pass", count->placement.pass);
        json_kind_of_count(count->generic, true, is_retire_event(count->generic) && !count->doubt,
                           count->doubt);
        json_string("unit", count->is_in_ns ? "ns" : NULL);
        json_figure("value", count->summary.value);
        json_figure("min", count->summary.least);
        json_figure("max", count->summary.most);
        json_string("aggregate", aggregate_names[options->aggregate]);
        json_bool("per_copy", !options->no_normalization);
    }
    json_end();
}

static void readings_notes(const struct bench_options *options, const struct bench_count *count,
                           enum bench_window which)
{
    for (uint64_t run = 0; run < options->measurements;) {
        char numbers[READINGS_PER_NOTE * sizeof(" 18446744073709551615")] = "";

        for (unsigned i = 0; i < READINGS_PER_NOTE && run < options->measurements; i++)
            format_append(numbers, sizeof(numbers), " %lu", count->readings[which][run++]);
        log_note("%s%s, %s window:%s", count->label, count->is_in_ns ? " in TSC ticks" : "",
                 which == LONGER ? "longer" : "shorter", numbers);
    }
}

static void bench_text(const struct bench_options *options, const struct bench_count *count,
                       struct table *table)
{
    const struct summary *summary = &count->summary;
    char text[3 * sizeof(struct ratio_text)];

    if (options->remove_empty_events && figure_rounds_to_zero(summary->value, TEXT_DECIMALS))
        return;
    format(text, sizeof(text), "%s", figure_text(summary->value, TEXT_DECIMALS).text);
    if (options->range)
        format_append(text, sizeof(text), " [%s;%s]",
                      figure_text(summary->least, TEXT_DECIMALS).text,
                      figure_text(summary->most, TEXT_DECIMALS).text);
    if (table)
        table_put_count(table, count->label, "", count->generic, text);
    else
        log_text("%s: %s\n", count->label, text);
}

static void bench_notes(const struct bench_options *options, const struct bench_count *count)
{
    static const char *const verdicts[] = {
        [PMU_COUNTED] = "",
        [PMU_SUBSTITUTE] = " is a substitute",
        [PMU_NOT_SUPPORTED] = " is not supported",
        [PMU_NOT_COUNTED] = " was not counted",
    };
    const struct pmu_placement *place = &count->placement;

    if (place->note)
        log_note("%s%s: %s", count->label, verdicts[place->status], place->note);
    if (count->doubt && pmu_is_placed(place))
        log_note("%s is not exact: %s", count->label, count->doubt);
    if (options->verbose && pmu_is_placed(place)) {
        readings_notes(options, count, SHORTER);
        readings_notes(options, count, LONGER);
    }
}

void report_bench(const struct bench_result *result, struct table *table)
{
    const struct bench_count *first = result->counts, *end = first + result->count;
    bool any_modelled = false;

    for (const struct bench_count *count = first; count < end; count++)
        bench_record(result, count);
    if (table)
        table_add_row(table);
    for (const struct bench_count *count = first; count < end; count++) {
        if (pmu_is_placed(&count->placement)) {
            bench_text(result->options, count, table);
            any_modelled |= is_modelled(count->generic);
        }
    }
    for (const struct bench_count *count = first; count < end; count++)
        bench_notes(result->options, count);
    if (any_modelled && !table)
        log_note("all but instructions and branches is modelled by the emulator, not measured");
    if (result->noise.runs)
        report_noise_record(result->options->cpu, &result->noise);
    if (result->noise.runs && !table) {
        log_text("bareperf: noise: ");
        report_noise_text(&result->noise);
    }
}
