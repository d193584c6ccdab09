#include "kernel/measure/result.h"

#include "arch/memory.h"
#include "arch/tsc.h"
#include "lib/sort.h"

bool count_add_statistics(struct count *count)
{
    struct memory_mark mark = memory_mark();
    uint64_t runs = count->series->runs, *sorted = SCRATCH_ARRAY(uint64_t, runs);

    for (uint64_t run = 0; sorted && run < runs; run++) {
        sorted[run] = count_in_run(count, run);
        statistics_add(&count->raw, count->series->raw[run]);
        statistics_add(&count->value, sorted[run]);
    }
    if (sorted && runs) {
        sort_numbers(sorted, runs);
        count->twice_median = (uint128_t)sorted[(runs - 1) / 2] + sorted[runs / 2];
    }
    memory_release(mark);
    return sorted;
}

/* The series is copied, since the time of the run and `tsc` are read from it too. */
static bool convert_to_ns(struct count *count)
{
    struct series *copy = SCRATCH_ARRAY(struct series, 1);
    uint64_t *raw = SCRATCH_ARRAY(uint64_t, count->series->runs);

    if (!copy || !raw)
        return false;
    for (uint64_t run = 0; run < count->series->runs; run++)
        raw[run] = tsc_to_ns(count->overhead) + tsc_to_ns(count_in_run(count, run));
    *copy = *count->series;
    copy->raw = raw;
    count->series = copy;
    count->overhead = tsc_to_ns(count->overhead);
    return true;
}

static bool summarise_event(struct count *count, struct pmu_placement place,
                            const struct body *workload, const struct body *empty, size_t region)
{
    if (pmu_is_placed(&place) && empty) {
        const struct series *overheads = body_series(empty, place.pass, region, place.slot);
        uint64_t least = series_least_run(overheads);

        count->overhead = overheads->raw[least];
        count->series = body_series(workload, place.pass, region, place.slot);
        pmu_apply_judgement(&place, overheads->status[least]);
    } else if (pmu_is_placed(&place)) {
        count->series = body_series(workload, place.pass, region, place.slot);
    }
    if (count->series) {
        count->pass = place.pass;
        series_judge(count->series, &place);
    }
    count->status = place.status;
    count->note = place.note;
    if (count->series && count->is_in_ns && !convert_to_ns(count))
        return false;
    return !count->series || count_add_statistics(count);
}

static void add_times(struct measurement *result, const struct series *times,
                      const struct series *overheads)
{
    uint64_t overhead = overheads->raw[series_least_run(overheads)];

    if (times->refusal)
        result->time_refusal = times->refusal;
    for (uint64_t run = 0; run < times->runs && !times->refusal; run++)
        statistics_add(&result->elapsed, pmu_less_overhead(times->raw[run], overhead));
}

bool result_summarise(struct measurement *result, const struct plan *plan,
                      const struct body *workload, const struct body *empty, size_t region)
{
    result->count = plan->count;
    result->asked_count = plan->asked_count;
    result->passes = plan->pass_count;
    result->counts = SCRATCH_ARRAY(struct count, plan->count);
    if (!result->counts)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i];
        struct pmu_placement place = plan->placements[i];

        result->counts[i] =
            (struct count){.name = plan->names[i],
                           .generic = event->generic,
                           .rings = event->rings,
                           .is_in_ns = plan_is_duration(plan, i),
                           .is_in_microjoules = plan_side_kind(plan, i) == SIDE_ENERGY};
        if (!empty && plan_side_kind(plan, i) && pmu_is_placed(&place))
            place =
                (struct pmu_placement){PMU_NOT_SUPPORTED, .note = "it cannot be read for a region"};
        if (!summarise_event(&result->counts[i], place, workload, empty, region))
            return false;
    }
    result->is_time_rough = true;
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        result->is_time_rough &= plan->are_rough[pass];
    for (size_t pass = 0; empty && pass < plan->pass_count; pass++)
        if (plan->are_rough[pass] == result->is_time_rough)
            add_times(result, body_series(workload, pass, region, PMU_SLOT_TSC),
                      body_series(empty, pass, region, PMU_SLOT_TSC));
    result_derive_metrics(result);
    return true;
}

#define WHOLE_RUN SIZE_MAX

static const struct measurement *part_of(const struct measurement *cpu, size_t region)
{
    return region == WHOLE_RUN ? cpu : &cpu->regions[region];
}

static struct count total_of(const struct measurement *cpus, size_t region, size_t index)
{
    struct count total = part_of(cpus, region)->counts[index];
    uint64_t sum = 0;
    const char *doubt = NULL;
    bool partial = false;

    for (const struct measurement *each = cpus; each; each = each->next) {
        const struct count *count = &part_of(each, region)->counts[index];

        if (!count_has_value(count)) {
            partial |= count->note != side_is_read_elsewhere;
            continue;
        }
        if (!count_has_value(&total) || count->status == PMU_SUBSTITUTE)
            total = *count;
        if (count->doubt)
            doubt = count->doubt;
        sum += statistics_mean(&count->value);
    }
    if (partial && total.status == PMU_COUNTED)
        total.note = "only the CPUs that counted it";
    total.doubt = doubt;
    total.exact &= !doubt;
    total.series = NULL;
    total.value = (struct statistics){0};
    statistics_add(&total.value, sum);
    return total;
}

static bool add_up(struct measurement *total, const struct measurement *cpus, size_t region,
                   size_t count)
{
    total->count = count;
    total->asked_count = cpus->asked_count;
    total->region = part_of(cpus, region)->region;
    total->counts = SCRATCH_ARRAY(struct count, total->count);
    if (!total->counts)
        return false;
    for (size_t i = 0; i < total->count; i++)
        total->counts[i] = total_of(cpus, region, i);
    for (const struct measurement *each = cpus; each; each = each->next)
        total->calls += part_of(each, region)->calls;
    total->has_rows = total->calls;
    result_derive_metrics(total);
    return true;
}

/* The time of CPUs that run at once does not add up, and power is worked out from it. */
static void take_wall_time(struct measurement *total, uint64_t nanoseconds,
                           const struct measurement *cpus)
{
    for (size_t i = 0; i < total->count; i++) {
        struct count *count = &total->counts[i];
        uint64_t longest = 0;

        if (count->is_in_microjoules)
            count->metric.denominator = nanoseconds;
        if (!count->is_in_ns || !count_has_value(count))
            continue;
        for (const struct measurement *each = cpus; each; each = each->next)
            if (count_has_value(&each->counts[i]))
                longest = max_u64(longest, statistics_mean(&each->counts[i].value));
        count->value = (struct statistics){0};
        statistics_add(&count->value, longest);
        count->metric.unit = NULL;
    }
}

bool result_total(struct measurement *total, const struct measurement *cpus, bool ran_at_once,
                  bool have_same_events)
{
    size_t count = have_same_events ? cpus->count : cpus->asked_count;
    uint64_t in_all = 0, longest = 0;

    total->region_count = cpus->region_count;
    total->is_time_rough = cpus->is_time_rough;
    for (const struct measurement *each = cpus; each; each = each->next) {
        in_all += statistics_mean(&each->elapsed);
        longest = max_u64(longest, statistics_mean(&each->elapsed));
    }
    total->regions = SCRATCH_ARRAY(struct measurement, total->region_count);
    for (size_t i = 0; i < total->region_count; i++)
        if (!total->regions || !add_up(&total->regions[i], cpus, i, count))
            return false;
    /* As in perf, rates are for the time of all CPUs together. */
    statistics_add(&total->elapsed, in_all);
    if (!add_up(total, cpus, WHOLE_RUN, count))
        return false;
    total->elapsed = (struct statistics){0};
    statistics_add(&total->elapsed, ran_at_once ? longest : in_all);
    if (ran_at_once)
        take_wall_time(total, tsc_to_ns(longest), cpus);
    return true;
}

static bool has_anything(const struct measurement *region)
{
    bool was_entered = region->calls;

    for (const struct count *count = region->counts; count < region->counts + region->count;
         count++)
        was_entered |= count->value.max || count_is_refused(count);
    return was_entered;
}

void result_choose_regions(struct measurement *cpus)
{
    for (size_t i = 0; i < cpus->region_count; i++) {
        bool was_entered = false;

        for (const struct measurement *each = cpus; each; each = each->next)
            was_entered |= has_anything(&each->regions[i]);
        for (struct measurement *each = cpus; each; each = each->next) {
            struct measurement *region = &each->regions[i];

            region->has_rows =
                was_entered ? has_anything(region) : each == cpus && region->region->is_function;
            for (struct count *count = region->counts;
                 !was_entered && count < region->counts + region->count; count++)
                if (count_has_value(count))
                    *count = (struct count){count->name,     count->generic,
                                            count->rings,    count->is_in_ns,
                                            PMU_NOT_COUNTED, .note = "it was never called"};
        }
    }
}
