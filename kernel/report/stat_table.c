/* The text of `stat` under a sweep: a row for each point, CPU and region. */
#include "kernel/report/stat.h"

#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/report/metrics.h"

void table_put_count(struct table *table, const char *event, const char *suffix,
                     enum pmu_generic generic, const char *figure)
{
    char heading[320];

    table->has_modelled |= is_modelled(generic);
    table_put(table, COLUMN_NUMBER,
              format(heading, sizeof(heading), "%.300s%s%s", event, suffix,
                     is_modelled(generic) ? MODELLED_MARK : ""),
              "%s", figure);
}

void note_on_count(const struct count *count, const char *region)
{
    const char *what = count->status == PMU_SUBSTITUTE ? " is a substitute"
                       : count_has_value(count)        ? ""
                                                       : " has no count";

    if (count->note)
        log_note("%s%s%s%s: %s", count->name, region ? "@" : "", region ? region : "", what,
                 count->note);
}

static void put_count(struct table *table, const struct count *count)
{
    char figure[64];

    if (count_has_value(count))
        format(figure, sizeof(figure), "%s", mean_text(count, true).text);
    else
        format(figure, sizeof(figure), "%s", count_marker(count));
    if (count_has_value(count) && count->value.count > 1)
        format_append(figure, sizeof(figure), " +- %s%%", spread_text(&count->value).text);
    table_put_count(table, count->name, ring_suffix(count), count->generic, figure);
}

static void put_time(struct table *table, const struct stat_result *result, uint64_t ticks)
{
    char heading[64];

    table_put_count(table, tsc_rate().hz ? "seconds" : "TSC ticks", "", PMU_REF_CYCLES,
                    tsc_rate().hz ? format_ratio(ticks, tsc_rate().hz, 9).text
                                  : format_ratio_with_commas(ticks, 1, 0).text);
    if (result->step_count && tsc_rate().hz)
        table_put_count(table, format(heading, sizeof(heading), "ns a %s", result->step_name), "",
                        PMU_REF_CYCLES, format_ratio(tsc_to_ns(ticks), result->step_count, 1).text);
}

static void add_row(struct table *table, const struct stat_result *result,
                    const struct measurement *whole, const struct measurement *part)
{
    table_add_row(table);
    if (whole == result->total)
        table_put(table, COLUMN_LABEL, "CPU", "total");
    else if (result->per_cpu)
        table_put(table, COLUMN_LABEL, "CPU", "%u", whole->cpu);
    if (part->region)
        table_put(table, COLUMN_LABEL, "region", "%s", part->region->name);
    for (size_t i = 0; i < shown_counts(result, part); i++) {
        put_count(table, &part->counts[i]);
        note_on_count(&part->counts[i], part->region ? part->region->name : NULL);
    }
    report_metric_cells(part, table);
    table->has_rough_time |= whole->is_time_rough;
    if (part->region)
        table_put(table, COLUMN_NUMBER, "calls", "%'lu", part->calls);
    else if (whole->elapsed.count)
        put_time(table, result, statistics_mean(&whole->elapsed));
}

static void add_rows(struct table *table, const struct stat_result *result,
                     const struct measurement *whole)
{
    add_row(table, result, whole, whole);
    for (size_t i = 0; i < whole->region_count; i++)
        if (whole->regions[i].has_rows)
            add_row(table, result, whole, &whole->regions[i]);
}

void report_stat_rows(const struct stat_result *result, struct table *table)
{
    for (const struct measurement *each = result->cpus; each; each = each->next)
        add_rows(table, result, each);
    if (result->total)
        add_rows(table, result, result->total);
}
