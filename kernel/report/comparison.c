#include "kernel/report/comparison.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/report/csv.h"

#define TEXT_DECIMALS   4
#define RECORD_DECIMALS 9

static const struct {
    const char *name, *text;
} verdicts[] = {
    [VERDICT_SAME] = {"same", "the same"},
    [VERDICT_MORE] = {"more", "more"},
    [VERDICT_LESS] = {"less", "less"},
    [VERDICT_UNCLEAR] = {"unclear", "no clear difference"},
    [VERDICT_TOO_FEW_RUNS] = {"unknown", "too few runs to tell"},
};

struct row {
    const struct compare_result *result;
    const struct gathered *gathered;
    const struct count *baseline; /* NULL unless there is a comparison */
    struct comparison comparison;
};

static struct ratio_text fraction_text(struct fraction fraction, unsigned decimals)
{
    return fraction.denominator ? format_ratio(fraction.numerator, fraction.denominator, decimals)
                                : (struct ratio_text){"inf"};
}

static struct ratio_text confidence_text(const struct row *row)
{
    uint64_t odds = row->result->confidence.odds;

    return format_ratio(100 * (odds - 1), odds, odds > 100 ? 2 : 0);
}

/* JSON has no infinity. */
static void json_fraction(const char *name, struct fraction fraction)
{
    if (fraction.denominator)
        json_decimal(name, fraction_text(fraction, RECORD_DECIMALS).text);
}

static void json_comparison(const struct row *row)
{
    const struct paired_ratio *ratio = &row->comparison.ratio;

    json_string("baseline", row->result->contenders->name);
    json_fraction("ratio", ratio->estimate);
    if (ratio->has_interval) {
        json_fraction("low", ratio->low);
        json_fraction("high", ratio->high);
        json_decimal("confidence", confidence_text(row).text);
    }
    json_string("verdict", verdicts[row->comparison.verdict].name);
}

/* What a record and a line of JSON have in common. */
static void json_row(const struct row *row)
{
    const struct count *count = &row->gathered->count;

    json_string("event", count->name);
    json_string("region", row->gathered->region.name);
    json_benchmark();
    json_string("status", pmu_status_name(count->status));
    json_kind_of_count(count->generic, count_has_value(count),
                       count->exact && (!row->baseline || row->baseline->exact), NULL);
    json_number("runs", count->series->runs);
    if (count_has_value(count))
        json_decimal("median", median_text(count).text);
    if (row->baseline)
        json_comparison(row);
    json_end();
}

static void print_csv_row(const struct row *row)
{
    const char *separator = row->result->layout.separator;
    const struct count *count = &row->gathered->count;
    const struct paired_ratio *ratio = &row->comparison.ratio;

    log_text("%s%s", count_has_value(count) ? median_text(count).text : count_marker(count),
             separator);
    csv_name(count->name, ring_suffix(count), separator);
    log_text("%s", separator);
    csv_name(benchmark.name, "", separator);
    log_text("%s", separator);
    csv_name(row->gathered->region.name ? row->gathered->region.name : "", "", separator);
    log_text("%s%s", separator,
             row->baseline ? fraction_text(ratio->estimate, RECORD_DECIMALS).text : "");
    log_text("%s%s", separator,
             ratio->has_interval ? fraction_text(ratio->low, RECORD_DECIMALS).text : "");
    log_text("%s%s", separator,
             ratio->has_interval ? fraction_text(ratio->high, RECORD_DECIMALS).text : "");
    log_text("%s%s%s%s", separator, row->baseline ? verdicts[row->comparison.verdict].name : "",
             separator, is_modelled(count->generic) ? "modelled" : "");
    csv_parameters(separator);
    log_text("\n");
}

static void put_comparison(struct table *table, const struct row *row)
{
    const struct comparison *comparison = &row->comparison;
    const struct count *count = &row->gathered->count;
    uint64_t before = count_in_run(row->baseline, 0), after = count_in_run(count, 0);
    const char *kind = count->exact && row->baseline->exact ? "exact" : "in every run";

    table_put(table, COLUMN_NUMBER, "ratio", "%s",
              fraction_text(comparison->ratio.estimate, TEXT_DECIMALS).text);
    if (comparison->is_plain && before == after)
        table_put(table, COLUMN_REMARK, "", "the same (%s)", kind);
    else if (comparison->is_plain)
        table_put(table, COLUMN_REMARK, "", "%'lu %s (%s)",
                  max_u64(before, after) - min_u64(before, after),
                  verdicts[comparison->verdict].text, kind);
    else if (comparison->ratio.has_interval)
        table_put(table, COLUMN_REMARK, "", "%s (%s to %s, at %s%% confidence)",
                  verdicts[comparison->verdict].text,
                  fraction_text(comparison->ratio.low, TEXT_DECIMALS).text,
                  fraction_text(comparison->ratio.high, TEXT_DECIMALS).text,
                  confidence_text(row).text);
    else
        table_put(table, COLUMN_REMARK, "", "%s", verdicts[comparison->verdict].text);
}

static void add_table_row(struct table *table, const struct row *row)
{
    const struct count *count = &row->gathered->count;
    const char *region = row->gathered->region.name;

    table_add_row(table);
    table->has_modelled |= is_modelled(count->generic);
    table_put(table, COLUMN_LABEL, "event", "%s%s%s%s%s", count->name, ring_suffix(count),
              region ? "@" : "", region ? region : "",
              is_modelled(count->generic) ? MODELLED_MARK : "");
    table_put(table, COLUMN_LABEL, "workload", "%s", benchmark.name);
    table_put(table, COLUMN_NUMBER, "runs", "%'lu", count->series->runs);
    table_put(table, COLUMN_NUMBER, "median", "%s",
              count_has_value(count) ? format_ratio_with_commas(count->twice_median, 2, 0).text
                                     : count_marker(count));
    if (row->baseline)
        put_comparison(table, row);
}

static void report_row(const struct compare_result *result, const struct contender *contender,
                       const struct gathered *gathered, struct table *table)
{
    const struct gathered *baseline = contender_find(result->contenders, gathered);
    struct row row = {.result = result, .gathered = gathered};

    benchmark_set_name(contender->name, 0, NULL);
    if (baseline && baseline != gathered && count_has_value(&baseline->count) &&
        count_has_value(&gathered->count)) {
        row.baseline = &baseline->count;
        row.comparison = comparison_of(row.baseline, &gathered->count, result->confidence);
    }
    log_result("comparison");
    json_row(&row);
    note_on_count(&gathered->count, gathered->region.name);
    if (gathered->count.doubt)
        log_note("the count of %s is not exact: %s", gathered->count.name, gathered->count.doubt);
    if (row.baseline && row.comparison.verdict == VERDICT_TOO_FEW_RUNS)
        log_note("an interval needs at least -r %zu here",
                 signed_rank_least_pairs(result->confidence.odds));
    if (result->layout.json) {
        log_json_text();
        json_row(&row);
    } else if (result->layout.separator) {
        print_csv_row(&row);
    } else {
        add_table_row(table, &row);
    }
}

static bool is_first_with(const struct compare_result *result, const struct contender *contender,
                          const struct gathered *gathered)
{
    const struct contender *first = result->contenders;

    while (!contender_find(first, gathered))
        first++;
    return first == contender;
}

/* The rows of one count stand together. A region may be in only some of the workloads. */
void report_comparison(const struct compare_result *result, struct table *table)
{
    const struct contender *end = result->contenders + result->count;

    for (const struct contender *owner = result->contenders; owner < end; owner++) {
        for (const struct gathered *each = owner->counts; each; each = each->next) {
            if (!is_first_with(result, owner, each))
                continue;
            for (const struct contender *contender = owner; contender < end; contender++)
                if (contender_find(contender, each))
                    report_row(result, contender, contender_find(contender, each), table);
        }
    }
}
