/* Only one workload can be loaded at a time, so each is loaded again for each of its runs. */
#include "arch/paging.h"
#include "kernel/commands/counting.h"
#include "kernel/commands/sweeping.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/progress.h"
#include "kernel/measure/rehearsal.h"
#include "kernel/report/comparison.h"
#include "kernel/report/noise.h"
#include "kernel/report/sweep.h"
#include "kernel/request/command.h"
#include "kernel/request/limits.h"
#include "kernel/request/words.h"
#include "kernel/workload/capture.h"
#include "lib/libc.h"

#define DEFAULT_EVENTS "instructions,cycles,cache-misses,branch-misses"
#define DEFAULT_ROUNDS 20
#define LARGEST_ARENA  (16 * MIB)
#define MEMORY_SHARE   16

struct compare_command {
    struct counting counting; /* as the options leave it: each run takes a copy */
    uint64_t rounds;          /* 0 without -r */
    struct word_list names;

    struct words *workloads;
    struct arena arena;
    struct compare_result result;
};

#define OPTIONS struct compare_command
#include "kernel/commands/compare.def"

static bool has_shell_operator(const char *text)
{
    char open_quote = '\0';

    for (; *text; text++) {
        if (*text == '\\' && open_quote != '\'' && text[1])
            text++;
        else if (*text == open_quote)
            open_quote = '\0';
        else if (!open_quote && strchr("'\"", *text))
            open_quote = *text;
        else if (!open_quote && strchr("|<>&", *text))
            return true;
    }
    return false;
}

static bool split_workload(const char *text, struct words *words, struct problem *problem)
{
    struct word_reader reader = {.next = text, .line = 1};

    if (!(words->storage = memory_scratch(strlen(text) + 1, 1)))
        return problem_set(problem, "not enough memory for the workloads' words");
    enum words_result result = words_next(&reader, words, problem);

    if (result == WORDS_END)
        return problem_set(problem, "one of the workloads is empty");
    if (result == WORDS_COMMAND && (*reader.next || has_shell_operator(text)))
        return problem_set(problem, "'%.60s' needs a shell: write \"sh -c '...'\"", text);
    return result == WORDS_COMMAND;
}

static bool read_command(struct compare_command *compare, int argc, char **argv,
                         struct problem *problem)
{
    struct compare_result *result = &compare->result;
    int first = options_parse(&compare_usage, argc, argv, compare, problem);

    if (first < 0 || !counting_read_options(&compare->counting, problem))
        return false;
    result->count = argc - first;
    if (result->count < 2 || result->count > MAX_COMPARED)
        return problem_set(problem,
                           "compare takes from 2 to %d workloads, each in quotes with its "
                           "arguments, such as 'loop 1000' 'loop 2000'",
                           MAX_COMPARED);
    if (compare->names.count && compare->names.count != result->count)
        return problem_set(problem, "give --name once for each of the %zu workloads, or not at all",
                           result->count);
    compare->workloads = SCRATCH_ARRAY(struct words, result->count);
    result->contenders = SCRATCH_ARRAY(struct contender, result->count);
    if (!compare->workloads || !result->contenders)
        return problem_set(problem, "not enough memory for the workloads' words");
    for (size_t i = 0; i < result->count; i++)
        if (!split_workload(argv[first + i], &compare->workloads[i], problem))
            return false;
    return true;
}

static uint64_t most_rounds(const struct compare_command *compare)
{
    return compare->rounds ? compare->rounds : DEFAULT_ROUNDS;
}

static enum status count_once(struct compare_command *compare, size_t index)
{
    struct contender *contender = &compare->result.contenders[index];
    struct words *words = &compare->workloads[index];
    struct counting counting = compare->counting;

    counting.job.name = compare->names.count ? compare->names.words[index] : NULL;
    counting.job.program.hidden_streams =
        BIT(STREAM_OUTPUT) | (contender->rounds ? BIT(STREAM_ERROR) : 0);

    enum status status = job_load(&counting.job, words->count, words->word);

    if (!contender->rounds)
        contender->name = arena_copy_text(&compare->arena, benchmark.name);
    if (status == STATUS_OK)
        status = counting_run(&counting);
    if (!counting.result.cpus)
        return status;
    for (const struct measurement *each = counting.result.cpus; each; each = each->next)
        if (each->noise.disturbed_runs || !contender->rounds)
            report_noise_record(each->cpu, &each->noise);
    contender->is_total = counting.result.total;
    if (!contender->name ||
        !contender_add_round(contender,
                             contender->is_total ? &counting.total : counting.result.cpus,
                             most_rounds(compare), &compare->arena))
        return log_out_of_memory("the readings");
    return status_worse(status, counting_judge(&counting));
}

/* Every other round goes backwards, so that neither drift nor the order favours a workload. False
 * if one of them gave no result. */
static bool run_round(struct compare_command *compare, uint64_t round)
{
    size_t count = compare->result.count;

    for (size_t turn = 0; turn < count; turn++) {
        size_t index = round % 2 ? count - 1 - turn : turn;
        struct contender *contender = &compare->result.contenders[index];
        struct memory_mark mark = memory_mark();

        contender->status = status_worse(contender->status, count_once(compare, index));
        paging_clear_scratch();
        memory_release(mark);
        bool gave_result = contender->rounds > round;

        if (!gave_result || (contender->status != STATUS_OK && contender->status != STATUS_FAILED))
            return false;
    }
    return true;
}

static bool run_rounds(struct compare_command *compare)
{
    struct progress progress = {.unit = "rounds"};
    bool is_settled = false;

    progress_add(&progress, most_rounds(compare));
    for (uint64_t round = 0; round < most_rounds(compare) && !is_settled; round++) {
        if (!run_round(compare, round))
            return false;
        is_settled = !compare->rounds;
        for (size_t i = 0; i < compare->result.count; i++)
            is_settled &= contender_is_settled(&compare->result.contenders[i]);
        if (!is_settled)
            progress_step(&progress);
    }
    return true;
}

static enum status summarise(struct compare_result *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (!contender_summarise(&result->contenders[i]))
            return log_out_of_memory("the counts");
    return comparison_choose_confidence(result->contenders, result->count, &result->confidence)
               ? STATUS_OK
               : log_out_of_memory("the counts");
}

/* Without counts, only the workload that was at fault has an outcome. */
static enum status report_contenders(const struct compare_result *result, bool has_counts)
{
    enum status status = STATUS_OK;

    for (const struct contender *each = result->contenders;
         each < result->contenders + result->count; each++) {
        if (!has_counts && each->status == STATUS_OK)
            continue;
        benchmark_set_name(each->name ? each->name : "", 0, NULL);
        if (has_counts)
            report_contender_records(&result->layout, each);
        report_outcome(each->status);
        status = status_worse(status, each->status);
    }
    return status;
}

static enum status compare_at_point(int argc, char **argv, struct table *table)
{
    struct compare_command compare = {
        .counting.job = {.warmup = WARM_UP_IF_NEEDED, .default_events = DEFAULT_EVENTS}};
    struct compare_result *result = &compare.result;
    struct problem problem;

    if (!read_command(&compare, argc, argv, &problem))
        return log_bad_request(&problem);
    if (!memory_arena(&compare.arena, MEMORY_SHARE, LARGEST_ARENA))
        return log_out_of_memory("the readings");
    result->layout = compare.counting.result;
    result->layout.repeated = true;
    result->layout.together = compare.counting.job.together;
    report_stat_layout(&result->layout);
    if (!run_rounds(&compare))
        return report_contenders(result, false);
    enum status status = summarise(result);

    if (status != STATUS_OK)
        return status;
    status = report_contenders(result, true);
    report_comparison(result, table);
    return status;
}

static enum status run_compare(int argc, char **argv)
{
    return sweeping_run(&(struct sweepable){&compare_usage, compare_at_point, true}, argc, argv);
}

COMMAND(compare, run_compare);
