#include "kernel/measure/result.h"

#include "arch/memory.h"
#include "lib/sort.h"

static bool add_statistics(struct count *count)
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

static bool summarise_event(struct count *count, struct pmu_placement place,
                            const struct body *workload, const struct body *empty, size_t region)
{
    if (pmu_is_placed(&place)) {
        const struct series *overheads = body_series(empty, place.pass, region, place.slot);
        uint64_t least = series_least_run(overheads);

        count->pass = place.pass;
        count->overhead = overheads->raw[least];
        count->series = body_series(workload, place.pass, region, place.slot);
        pmu_apply_judgement(&place, overheads->status[least]);
        series_judge(count->series, &place);
    }
    count->status = place.status;
    count->note = place.note;
    return !count->series || add_statistics(count);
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
    result->passes = plan->pass_count;
    result->counts = SCRATCH_ARRAY(struct count, plan->count);
    if (!result->counts)
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i];

        result->counts[i] = (struct count){
            .name = plan->names[i], .generic = event->generic, .rings = event->rings};
        if (!summarise_event(&result->counts[i], plan->placements[i], workload, empty, region))
            return false;
    }
    for (size_t pass = 0; pass < plan->pass_count; pass++)
        add_times(result, body_series(workload, pass, region, PMU_SLOT_TSC),
                  body_series(empty, pass, region, PMU_SLOT_TSC));
    result_derive_metrics(result);
    return true;
}

static struct count total_of(const struct measurement *cpus, size_t index)
{
    struct count total = cpus->counts[index];
    uint64_t sum = 0;
    const char *doubt = NULL;
    bool partial = false;

    for (const struct measurement *each = cpus; each; each = each->next) {
        const struct count *count = &each->counts[index];

        if (!count_has_value(count)) {
            partial = true;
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

bool result_total(struct measurement *total, const struct measurement *cpus, bool ran_at_once)
{
    uint64_t ticks = 0;

    total->count = cpus->count;
    total->counts = SCRATCH_ARRAY(struct count, total->count);
    if (!total->counts)
        return false;
    for (size_t i = 0; i < total->count; i++)
        total->counts[i] = total_of(cpus, i);
    for (const struct measurement *each = cpus; each; each = each->next)
        ticks = ran_at_once ? max_u64(ticks, statistics_mean(&each->elapsed))
                            : ticks + statistics_mean(&each->elapsed);
    statistics_add(&total->elapsed, ticks);
    result_derive_metrics(total);
    return true;
}
