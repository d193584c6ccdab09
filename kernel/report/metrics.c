#include "kernel/report/metrics.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/csv.h"
#include "lib/libc.h"
#include "lib/string.h"

#define NAME_COLUMNS 34

#define FOR_EACH_VALUE(each, measurement)                                                          \
    for (const struct metric_value *(each) = (measurement)->values;                                \
         (each) < (measurement)->values + (measurement)->value_count; (each)++)

static struct ratio_text signed_text(__int128 billionths, unsigned decimals, bool has_commas)
{
    struct ratio_text text, size = (has_commas ? format_ratio_with_commas : format_ratio)(
                                billionths < 0 ? -billionths : billionths, BILLION, decimals);
    const char *digit = size.text;

    while (*digit == '0' || *digit == '.')
        digit++;
    format(text.text, sizeof(text.text), "%s%s", billionths < 0 && *digit ? "-" : "", size.text);
    return text;
}

struct ratio_text billionths_text(__int128 billionths)
{
    unsigned decimals = 9;

    for (__int128 rest = billionths; decimals && rest % 10 == 0; rest /= 10)
        decimals--;
    return signed_text(billionths, decimals, false);
}

/* For people. A small value keeps two digits or more. */
static struct ratio_text figure_of(const struct metric_value *value, bool has_commas)
{
    __int128 size = value->billionths < 0 ? -value->billionths : value->billionths;
    struct ratio_text marker;

    if (metric_has_value(value) && *value->unit != '%' && size < BILLION / 100)
        return billionths_text(value->billionths);
    if (metric_has_value(value))
        return signed_text(value->billionths, *value->unit == '%' ? 1 : 3, has_commas);
    format(marker.text, sizeof(marker.text), "%s",
           count_marker(&(struct count){.status = value->status}));
    return marker;
}

static bool is_modelled_value(const struct metric_value *value)
{
    return metric_has_value(value) && !value->is_exact && machine_is_emulated();
}

static void json_particulars(const struct metric_value *value)
{
    json_string("status", pmu_status_name(value->status));
    json_string(metric_has_value(value) ? "note" : "reason", value->note);
    json_bool("modelled", is_modelled_value(value));
    if (value->has_threshold)
        json_bool("past_threshold", value->is_past_threshold);
    if (!value->level)
        return;
    json_number("level", value->level);
    json_string("parent", value->parent);
    json_bool("bottleneck", value->is_bottleneck);
    json_string("meaning", value->meaning);
    json_string("sample", value->sampled_event);
}

void report_metric_records(const struct measurement *measurement, bool is_total)
{
    FOR_EACH_VALUE (value, measurement) {
        log_result(is_total ? "metric_total" : "metric");
        json_string("name", value->name);
        if (!is_total)
            json_number("cpu", measurement->cpu);
        json_string("region", measurement->region ? measurement->region->name : NULL);
        json_benchmark();
        if (metric_has_value(value))
            json_decimal("value", billionths_text(value->billionths).text);
        json_string("unit", value->unit);
        json_particulars(value);
        json_end();
    }
}

static const char *remarks(const struct metric_value *value, char *text, size_t size)
{
    format(text, size, "%s%s",
           value->is_past_threshold && !value->level ? " (past its threshold)" : "",
           is_modelled_value(value) ? " (modelled)" : "");
    if (value->note)
        format_append(text, size, " (%s%s)", metric_has_value(value) ? "substitute: " : "",
                      value->note);
    return text;
}

static void print_text_row(const struct metric_value *value, const char *place)
{
    int indent = value->level ? 2 * (value->level - 1) : 0;
    const char *mark = value->is_bottleneck                       ? " <== bottleneck"
                       : value->is_past_threshold && value->level ? " high"
                                                                  : "";
    char text[400];

    remarks(value, text, sizeof(text));
    log_text("%s%18s %-4s %*s%-*s%s%s\n", place, figure_of(value, true).text,
             metric_has_value(value) ? value->unit : "", indent, "",
             *mark || *text ? NAME_COLUMNS - indent : 0, value->name, mark, text);
}

static void print_advice(const struct stat_result *result, const struct measurement *measurement,
                         const struct metric_value *value)
{
    const struct region *region = measurement->region;
    bool is_function = region && region->is_function;
    char cpu[16] = "";

    if (measurement->cpu)
        format(cpu, sizeof(cpu), " -C %u", measurement->cpu);
    log_text("\n %s.\n To find where: bareperf record%s -e %s%s%s%s %s\n", value->meaning, cpu,
             value->sampled_event, is_function ? " --function '" : "",
             is_function ? region->name : "", is_function ? "'" : "", result->workload_words);
}

/* As perf has a metric with no count beside it. */
static void print_csv_row(const struct stat_result *result, const struct measurement *measurement,
                          const struct metric_value *value)
{
    const char *separator = result->separator;
    char text[400];

    if (result->per_cpu)
        log_text("CPU%u%s", measurement->cpu, separator);
    for (unsigned i = 0; i < (result->repeats > 1 ? 6 : 5); i++)
        log_text("%s", separator);
    csv_words(figure_of(value, false).text, separator);
    log_text("%s", separator);
    csv_words(
        format(text, sizeof(text), "%s%s%s", value->unit, *value->unit ? "  " : "", value->name),
        separator);
    csv_words(remarks(value, text, sizeof(text)), separator);
    csv_parameters(separator);
    if (measurement->region) {
        log_text("%s", separator);
        csv_name(measurement->region->name, "", separator);
        log_text("%s%lu%s", separator, measurement->calls, separator);
    }
    log_text("\n");
}

static void print_json_row(const struct stat_result *result, const struct measurement *measurement,
                           const struct metric_value *value)
{
    char text[160];

    log_json_text();
    if (result->per_cpu)
        json_string("cpu", format(text, sizeof(text), "%u", measurement->cpu));
    json_string("metric", value->name);
    if (metric_has_value(value))
        json_decimal("metric-value", billionths_text(value->billionths).text);
    json_string("metric-unit", format(text, sizeof(text), "%s%s%s", value->unit,
                                      *value->unit ? "  " : "", value->name));
    json_particulars(value);
    if (result->is_named || benchmark.parameters.count)
        json_benchmark();
    json_string("region", measurement->region ? measurement->region->name : NULL);
    json_end();
}

void report_metric_rows(const struct stat_result *result, const struct measurement *measurement,
                        bool is_total)
{
    const struct metric_value *bottleneck = NULL;
    char cpu[16], place[16] = "";

    if (result->per_cpu)
        format(place, sizeof(place), "%-7s",
               is_total ? "total" : format(cpu, sizeof(cpu), "CPU%u", measurement->cpu));
    FOR_EACH_VALUE (value, measurement) {
        if (result->json)
            print_json_row(result, measurement, value);
        else if (result->separator)
            print_csv_row(result, measurement, value);
        else
            print_text_row(value, place);
        bottleneck = value->meaning ? value : bottleneck;
    }
    if (bottleneck && !result->json && !result->separator)
        print_advice(result, measurement, bottleneck);
}

void report_metric_cells(const struct measurement *measurement, struct table *table)
{
    char heading[160];

    FOR_EACH_VALUE (value, measurement) {
        format(heading, sizeof(heading), "%s%s%s", value->name, *value->unit ? " " : "",
               value->unit);
        table_put_count(table, heading, "", value->is_exact ? PMU_INSTRUCTIONS : PMU_NOT_GENERIC,
                        figure_of(value, true).text);
        if (value->note)
            log_note("%s %s: %s", value->name,
                     metric_has_value(value) ? "is a substitute" : "has no value", value->note);
        if (value->meaning)
            table_put(table, COLUMN_REMARK, "bottleneck", "%s", value->name);
    }
}
