#include "kernel/report/stat.h"

#include "arch/tsc.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/metrics.h"
#include "kernel/report/noise.h"

/* So that a record stays short enough for a serial line. */
#define MOST_READINGS 100

const char *rings_name(unsigned rings)
{
    if (rings == PMU_RING_ALL)
        return "uk";
    return rings == PMU_RING_USER ? "u" : "k";
}

bool is_modelled(enum pmu_generic generic)
{
    return !is_retire_event(generic) && machine_is_emulated();
}

struct ratio_text spread_text(const struct statistics *statistics)
{
    return format_ratio(statistics_spread_ppm(statistics), 10000, 2);
}

void json_kind_of_count(enum pmu_generic generic, bool has_value, bool exact, const char *doubt)
{
    json_bool("exact", exact);
    if (has_value && is_modelled(generic))
        json_bool("modelled", true);
    json_string("doubt", doubt);
}

void report_stat_layout(const struct stat_result *result)
{
    if (!result->separator && !result->json)
        return;
    log_result("layout");
    json_string("format", result->json ? "json" : "csv");
    json_end();
}

static void json_status(const struct stat_result *result, const struct count *count)
{
    json_benchmark();
    json_string("status", pmu_status_name(count->status));
    json_string(count_has_value(count) ? "note" : "reason", count->note);
    if (result->together)
        json_bool("together", true);
    json_string("unit", count->is_in_ns ? "ns" : count->is_in_microjoules ? "uJ" : NULL);
    json_string("rings", rings_name(count->rings));
    json_kind_of_count(count->generic, count_has_value(count), count->exact, count->doubt);
}

struct ratio_text median_text(const struct count *count)
{
    return format_ratio(count->twice_median, 2, count->twice_median % 2);
}

static void json_repeats(const struct count *count)
{
    json_number("runs", count->value.count);
    json_number("min", count->value.min);
    json_number("max", count->value.max);
    json_decimal("spread", format_ratio(statistics_spread_ppm(&count->value), 10000, 4).text);
    json_decimal("median", median_text(count).text);
    json_begin_array("readings");
    for (uint64_t run = 0; run < min_u64(count->series->runs, MOST_READINGS); run++)
        json_number(NULL, count_in_run(count, run));
    json_end_array();
}

static void count_record(const struct stat_result *result, unsigned cpu, const struct count *count)
{
    log_result("count");
    json_string("event", count->name);
    json_number("cpu", cpu);
    json_number("pass", count->pass);
    json_status(result, count);
    if (count_has_value(count)) {
        json_number("raw", statistics_mean(&count->raw));
        json_number("overhead", count->overhead);
        json_number("value", statistics_mean(&count->value));
    }
    if (count_has_value(count) && result->repeated)
        json_repeats(count);
    json_end();
}

static void time_record(const struct measurement *measurement)
{
    log_result("time");
    json_number("cpu", measurement->cpu);
    json_benchmark();
    json_number("passes", measurement->passes);
    json_number("tsc", statistics_mean(&measurement->elapsed));
    if (tsc_rate().hz)
        json_number("nanoseconds", measurement->nanoseconds);
    if (machine_is_emulated())
        json_bool("modelled", true);
    if (measurement->is_time_rough)
        json_bool("rough", true);
    json_end();
}

static void total_record(const struct stat_result *result, const struct count *count)
{
    log_result("total");
    json_string("event", count->name);
    json_status(result, count);
    if (count_has_value(count))
        json_number("value", statistics_mean(&count->value));
    if (count_has_value(count) && count->series)
        json_repeats(count);
    json_end();
}

struct ratio_text per_call_text(const struct measurement *region, const struct count *count)
{
    return format_ratio(statistics_mean(&count->value), region->calls, 2);
}

static void region_record(const struct stat_result *result, const struct measurement *region,
                          const struct count *count, bool is_total)
{
    log_result(is_total ? "region_total" : "region");
    json_string("name", region->region->name);
    json_string("kind", region->region->is_function ? "function" : "marked");
    json_string("event", count->name);
    if (!is_total)
        json_number("cpu", region->cpu);
    json_status(result, count);
    json_number("calls", region->calls);
    if (count_has_value(count))
        json_number("value", statistics_mean(&count->value));
    if (count_has_value(count) && region->calls)
        json_decimal("per_call", per_call_text(region, count).text);
    if (count_has_value(count) && !is_total)
        json_number("overhead", count->of_probes);
    if (count_has_value(count) && count->series && result->repeated)
        json_repeats(count);
    json_end();
}

static void metric_and_region_records(const struct stat_result *result,
                                      const struct measurement *whole)
{
    report_metric_records(whole, whole == result->total);
    for (const struct measurement *region = whole->regions;
         region < whole->regions + whole->region_count; region++) {
        for (size_t i = 0; region->has_rows && i < region->count; i++)
            region_record(result, region, &region->counts[i], whole == result->total);
        if (region->has_rows)
            report_metric_records(region, whole == result->total);
    }
}

void report_stat_records(const struct stat_result *result)
{
    for (const struct measurement *each = result->cpus; each; each = each->next) {
        for (size_t i = 0; i < each->count; i++)
            count_record(result, each->cpu, &each->counts[i]);
        metric_and_region_records(result, each);
        if (each->elapsed.count)
            time_record(each);
        else if (each->time_refusal)
            log_note("CPU %u: the elapsed time is refused: %s", each->cpu, each->time_refusal);
        if (each->passes)
            report_noise_record(each->cpu, &each->noise);
    }
    for (size_t i = 0; result->total && i < result->total->count; i++)
        total_record(result, &result->total->counts[i]);
    if (result->total)
        metric_and_region_records(result, result->total);
}

void report_contender_records(const struct stat_result *layout, const struct contender *contender)
{
    for (const struct gathered *each = contender->counts; each; each = each->next) {
        struct measurement region = {contender->cpu, .region = &each->region, .calls = each->calls};

        if (each->region.name)
            region_record(layout, &region, &each->count, contender->is_total);
        else if (contender->is_total)
            total_record(layout, &each->count);
        else
            count_record(layout, contender->cpu, &each->count);
    }
}

void report_expectation(const struct stat_result *result, const struct expectation *expectation,
                        unsigned cpu, const struct observation *seen)
{
    char where[300] = "", which[256];
    const char *observed = seen->has_value ? seen->text : "not counted";
    bool holds = seen->holds;

    if (result->per_cpu)
        format(where, sizeof(where), " on CPU %u", cpu);
    if (benchmark.is_one_of_several)
        format_append(where, sizeof(where), " in %s", benchmark_describe(which, sizeof(which)));
    /* CSV, JSON and tables on stdout stay pure. */
    if (result->separator || result->json || benchmark.is_one_of_several)
        log_note("%s: expected %s, observed %s%s", holds ? "PASS" : "FAIL", expectation->text,
                 observed, where);
    else
        log_text("%s: expected %s, observed %s%s\n", holds ? "PASS" : "FAIL", expectation->text,
                 observed, where);
    log_result("expect");
    json_string("event", seen->name);
    json_string("region", *expectation->region ? expectation->region : NULL);
    json_number("cpu", cpu);
    json_benchmark();
    json_string("result", holds ? "pass" : "fail");
    json_string("expected", expectation->text);
    if (seen->has_value)
        json_decimal("observed", seen->number.text);
    json_end();
}
