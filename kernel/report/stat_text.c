/* The three layouts of `perf stat`. */
#include "kernel/report/stat.h"

#include "arch/tsc.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/csv.h"
#include "kernel/report/metrics.h"
#include "kernel/report/noise.h"
#include "lib/libc.h"
#include "lib/string.h"

#define MICRO        1000000
#define NAME_COLUMNS 20
#define UNIT_COLUMNS 17

struct row {
    const struct stat_result *result;
    const struct measurement *measurement;
    const struct count *count;
    bool is_total;
};

const char *count_marker(const struct count *count)
{
    return count->status == PMU_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}

struct ratio_text mean_text(const struct count *count, bool has_commas)
{
    return (has_commas ? format_ratio_with_commas : format_ratio)(
        statistics_mean(&count->value), count->is_in_microjoules ? MICRO : 1,
        count->is_in_microjoules ? 6 : 0);
}

static struct ratio_text metric_text(const struct metric *metric, unsigned decimals)
{
    return format_ratio(metric->numerator, metric->denominator, decimals);
}

/* What must stand in the same row as the number, for it to be read rightly. */
static const char *remarks(const struct count *count, char *text, size_t size)
{
    *text = '\0';
    if (count_has_value(count) && is_modelled(count->generic))
        format(text, size, " (modelled)");
    if (count->note)
        format_append(text, size, " (%s%s)", count->status == PMU_SUBSTITUTE ? "substitute: " : "",
                      count->note);
    return text;
}

const char *ring_suffix(const struct count *count)
{
    bool spelt = strchr(count->name, ':') || strchr(count->name, '/');

    return count->rings == PMU_RING_USER && !spelt ? ":u" : "";
}

static void print_text_row(const struct row *row)
{
    const struct count *count = row->count;
    bool is_total = row->is_total;
    int padding = NAME_COLUMNS - (int)strlen(count->name);
    char text[320];

    if (row->result->per_cpu)
        log_text("%-7s",
                 is_total ? "total" : format(text, sizeof(text), "CPU%u", row->measurement->cpu));
    if (count_has_value(count))
        log_text("%18s", mean_text(count, true).text);
    else
        log_text("%18s", count_marker(count));
    log_text(" %-4s %s%-*s", count_unit(count), count->name, padding > 0 ? padding : 0,
             ring_suffix(count));

    bool has_spread = row->result->repeats > 1 && count_has_value(count) && !is_total;

    remarks(count, text, sizeof(text));
    if (row->measurement->calls && count_has_value(count))
        log_text(" %14s a call", format_ratio_with_commas(statistics_mean(&count->value),
                                                          row->measurement->calls, 2)
                                     .text);
    if (count->metric.unit)
        log_text(" # %8s%c %-*s", metric_text(&count->metric, count->metric.decimals).text,
                 count->metric.percent ? '%' : ' ', has_spread || *text ? UNIT_COLUMNS : 0,
                 count->metric.unit);
    if (has_spread)
        log_text(" ( +- %5s%% )", spread_text(&count->value).text);
    log_text("%s\n", text);
}

/* After perf's columns, so that those keep their places. */
static void print_csv_region(const struct row *row)
{
    const struct measurement *region = row->measurement;
    const char *separator = row->result->separator;

    log_text("%s", separator);
    csv_name(region->region->name, "", separator);
    log_text("%s%lu%s%s", separator, region->calls, separator,
             region->calls && count_has_value(row->count) ? per_call_text(region, row->count).text
                                                          : "");
}

static void print_csv_row(const struct row *row)
{
    const struct count *count = row->count;
    const char *separator = row->result->separator;
    bool counted = count_has_value(count);
    char text[320];

    if (row->result->per_cpu)
        log_text("CPU%u%s", row->measurement->cpu, separator);
    if (counted)
        log_text("%s", mean_text(count, false).text);
    else
        log_text("%s", count_marker(count));
    log_text("%s%s%s", separator, count_unit(count), separator);
    csv_name(count->name, ring_suffix(count), separator);
    log_text("%s", separator);
    if (row->result->repeats > 1)
        log_text("%s%%%s", spread_text(&count->value).text, separator);
    log_text("%lu%s100.00%s%s%s", counted ? row->measurement->nanoseconds : 0, separator, separator,
             count->metric.unit ? metric_text(&count->metric, count->metric.decimals).text : "",
             separator);
    remarks(count, text, sizeof(text));
    csv_words(count->metric.unit ? count->metric.unit : "", separator);
    csv_words(count->metric.unit ? text : skip_blanks(text), separator);
    csv_parameters(separator);
    if (row->measurement->region)
        print_csv_region(row);
    log_text("\n");
}

static void print_json_row(const struct row *row)
{
    const struct count *count = row->count;
    bool counted = count_has_value(count);
    char text[320];

    log_json_text();
    if (row->result->per_cpu)
        json_string("cpu", format(text, sizeof(text), "%u", row->measurement->cpu));
    json_string("counter-value",
                counted
                    ? format_ratio(count->value.sum,
                                   count->value.count * (count->is_in_microjoules ? MICRO : 1), 6)
                          .text
                    : count_marker(count));
    json_string("unit", count_unit(count));
    json_string("event", *ring_suffix(count)
                             ? format(text, sizeof(text), "%s%s", count->name, ring_suffix(count))
                             : count->name);
    if (row->result->repeats > 1)
        json_decimal("variance", spread_text(&count->value).text);
    json_number("event-runtime", counted ? row->measurement->nanoseconds : 0);
    json_decimal("pcnt-running", "100.00");
    json_decimal("metric-value", metric_text(&count->metric, 6).text);
    json_string("metric-unit", count->metric.unit ? count->metric.unit : "");
    json_string(count->status == PMU_SUBSTITUTE ? "substitute" : "note", count->note);
    if (counted && is_modelled(count->generic))
        json_bool("modelled", true);
    if (counted && row->measurement->is_time_rough)
        json_bool("rough-time", true);
    if (row->result->is_named || benchmark.parameters.count)
        json_benchmark();
    if (row->measurement->region) {
        json_string("region", row->measurement->region->name);
        json_number("calls", row->measurement->calls);
    }
    if (counted && row->measurement->calls)
        json_decimal("per-call", per_call_text(row->measurement, count).text);
    json_end();
}

/* `part` is `whole`, or one of its regions. */
static void print_part(const struct stat_result *result, const struct measurement *whole,
                       const struct measurement *part, void (*print_row)(const struct row *row))
{
    size_t count = shown_counts(result, part);

    for (size_t i = 0; i < count; i++)
        print_row(&(struct row){result, part, &part->counts[i], whole == result->total});
    if (count && part->value_count && print_row == print_text_row)
        log_text("\n");
    report_metric_rows(result, part, whole == result->total);
}

static void print_rows(const struct stat_result *result, const struct measurement *measurement,
                       void (*print_row)(const struct row *row))
{
    print_part(result, measurement, measurement, print_row);
}

static void print_region_rows(const struct stat_result *result, const struct measurement *whole,
                              size_t index, void (*print_row)(const struct row *row))
{
    if (whole->regions[index].has_rows)
        print_part(result, whole, &whole->regions[index], print_row);
}

static void print_regions(const struct stat_result *result)
{
    for (size_t i = 0; i < result->cpus->region_count; i++) {
        const struct measurement *region =
            &(result->total ? result->total : result->cpus)->regions[i];
        bool has_rows = false;

        for (const struct measurement *each = result->cpus; each; each = each->next)
            has_rows |= each->regions[i].has_rows;
        if (!has_rows)
            continue;
        log_text(" %s '%s', %'lu call%s:\n\n", region->region->is_function ? "Function" : "Region",
                 region->region->name, region->calls, region->calls == 1 ? "" : "s");
        for (const struct measurement *each = result->cpus; each; each = each->next)
            print_region_rows(result, each, i, print_text_row);
        if (result->total)
            print_region_rows(result, result->total, i, print_text_row);
        log_text("\n");
    }
}

static void print_time(const struct stat_result *result, const struct measurement *measurement)
{
    uint64_t ticks = statistics_mean(&measurement->elapsed);

    if (tsc_rate().hz)
        log_text("%18s seconds time elapsed", format_ratio(ticks, tsc_rate().hz, 9).text);
    else
        log_text("%'18lu TSC ticks elapsed", ticks);
    if (result->repeats > 1 && measurement != result->total)
        log_text(" ( +- %5s%% )", spread_text(&measurement->elapsed).text);
    log_text("%s%s\n", machine_is_emulated() ? " (modelled)" : "",
             measurement->is_time_rough ? ", rough without cycles" : "");
    if (result->step_count && tsc_rate().hz)
        log_text("%18s ns a %s%s\n", format_ratio(tsc_to_ns(ticks), result->step_count, 1).text,
                 result->step_name, machine_is_emulated() ? " (modelled)" : "");
}

static void print_text(const struct stat_result *result)
{
    size_t passes = 0;

    for (const struct measurement *each = result->cpus; each; each = each->next)
        passes = max_u64(passes, each->passes);
    log_text("\n Performance counter stats for '%s' (%s", benchmark.name, machine_origin());
    if (result->together)
        log_text(", together");
    if (result->repeats > 1)
        log_text(", %'lu runs", result->repeats);
    if (passes > 1)
        log_text(", %'zu passes", passes);
    log_text("%s):\n\n", machine_is_emulated() ? "; metrics are modelled" : "");
    for (const struct measurement *each = result->cpus; each; each = each->next) {
        print_rows(result, each, print_text_row);
        if (result->per_cpu && each->passes) {
            log_text("CPU%-4u noise: ", each->cpu);
            report_noise_text(&each->noise);
        }
        log_text("\n");
    }
    if (result->total) {
        print_rows(result, result->total, print_text_row);
        log_text("\n");
    }
    print_regions(result);
    if (!passes)
        return;
    if (result->cpus->elapsed.count)
        print_time(result, result->total ? result->total : result->cpus);
    if (!result->per_cpu) {
        log_text("%18s ", "noise:");
        report_noise_text(&result->cpus->noise);
    }
    log_text("\n");
}

static const struct count *first_doubted(const struct measurement *measurement)
{
    for (const struct count *count = measurement->counts;
         count < measurement->counts + measurement->count; count++)
        if (count->doubt)
            return count;
    return NULL;
}

static void note_first_doubt(const struct stat_result *result)
{
    for (const struct measurement *each = result->cpus; each; each = each->next) {
        const struct count *count = first_doubted(each);

        if (count) {
            log_note("the count of %s is not exact: %s", count->name, count->doubt);
            return;
        }
        for (size_t i = 0; i < each->region_count; i++) {
            if ((count = first_doubted(&each->regions[i]))) {
                log_note("the count of %s in '%s' is not exact: %s", count->name,
                         each->regions[i].region->name, count->doubt);
                return;
            }
        }
    }
}

void report_stat_text(const struct stat_result *result, struct table *table)
{
    note_first_doubt(result);
    if (!result->separator && !result->json) {
        if (table)
            report_stat_rows(result, table);
        else
            print_text(result);
        return;
    }
    for (const struct measurement *each = result->cpus; each; each = each->next)
        print_rows(result, each, result->json ? print_json_row : print_csv_row);
    for (size_t i = 0; i < result->cpus->region_count; i++)
        for (const struct measurement *each = result->cpus; each; each = each->next)
            print_region_rows(result, each, i, result->json ? print_json_row : print_csv_row);
}
