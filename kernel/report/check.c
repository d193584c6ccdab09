#include "kernel/report/check.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "lib/string.h"

#define TEXT_SIZE 1024

static const char *const result_names[RESULT_KINDS] = {[RESULT_SKIP] = "skip",
                                                       [RESULT_PASS] = "pass",
                                                       [RESULT_FAIL] = "fail",
                                                       [RESULT_ERROR] = "error"};

/* A trial in words. */
struct outcome {
    char expected[TEXT_SIZE], observed[TEXT_SIZE], note[2 * REMARK_SIZE];
    bool failed, modelled;
};

void report_check_plan(unsigned results)
{
    log_text("TAP version 13\n1..%u\n# origin: %s", results, machine_origin());
    if (machine_is_emulated())
        log_text("; all but instructions and branches is modelled");
    else if (*cpu_hypervisor())
        log_text(" (%s)", cpu_hypervisor());
    log_text("\n");
}

static void report_counters(const struct tested_pmu *pmu, bool fixed)
{
    unsigned count = 0, width = 0;

    for (unsigned i = 0; i < pmu->pmc_count; i++) {
        if (pmu->pmcs[i].fixed == fixed) {
            count++;
            width = pmu->pmcs[i].width;
        }
    }
    json_number(fixed ? "fixed" : "general", count);
    json_number(fixed ? "fixed_width" : "general_width", width);
}

void report_check_pmu(const struct tested_pmu *pmu, unsigned cpu)
{
    log_text("# CPU %u: %s, family %#x, model %#x", cpu, pmu->vendor, pmu->family, pmu->model);
    if (pmu->version)
        log_text(", PMU version %u", pmu->version);
    log_text("; counters under test: %s\n", pmc_names(pmu->usable).text);
    if (pmu->access)
        log_text("# CPU %u: the PMU is %s\n", cpu, pmu_access_text(pmu->access));

    log_result("pmu");
    json_number("cpu", cpu);
    json_bool("usable", pmu->usable);
    json_string("reason", pmu->usable ? NULL : causes[verdict_why_unusable(pmu)].what);
    report_counters(pmu, false);
    report_counters(pmu, true);
    json_string("access", pmu_access_name(pmu->access));
    json_end();
}

static void join(char text[TEXT_SIZE], const struct remarks *remarks, bool name_counters)
{
    for (unsigned i = 0; i < remarks->count; i++) {
        format_append(text, TEXT_SIZE, "%s%s", i ? "; " : "", remarks->entries[i].text);
        if (name_counters && remarks->entries[i].counters)
            format_append(text, TEXT_SIZE, " (%s)", pmc_names(remarks->entries[i].counters).text);
    }
}

static void describe(struct outcome *outcome, const struct trial *trial)
{
    const struct check *check = trial->check;
    const struct cause *cause = &causes[trial->cause];

    *outcome = (struct outcome){.failed = trial->result >= RESULT_FAIL};
    if (trial->result == RESULT_SKIP) {
        format(outcome->expected, TEXT_SIZE, "%s", check->contract);
        format(outcome->observed, TEXT_SIZE, "not run");
        format(outcome->note, sizeof(outcome->note), "%s", trial->note);
        return;
    }
    join(outcome->expected, &trial->expected, trial->expected.count > 1);
    join(outcome->observed, &trial->observed, true);
    if (!outcome->failed && check_is_measurement(check)) {
        outcome->modelled = machine_is_emulated() && check->scope != ON_SURVEY;
        format(outcome->expected, TEXT_SIZE, "reported, not judged");
        format_append(outcome->observed, TEXT_SIZE, "%s", outcome->modelled ? ", modelled" : "");
    }
    if (trial->result == RESULT_ERROR)
        format(outcome->note, sizeof(outcome->note),
               "the check broke, and says nothing of the PMU");
    else if (outcome->failed || trial->found)
        format(outcome->note, sizeof(outcome->note), "%s", cause->what);
    else if (trial->known)
        format(outcome->note, sizeof(outcome->note), "known: %s", trial->known->reason);
}

static void print_yaml(const char *key, const char *value)
{
    log_text("  %s: '", key);
    for (; *value; value++)
        log_text(*value == '\'' ? "%c'" : "%c", *value);
    log_text("'\n");
}

static void print_tap(const struct trial *trial, const struct outcome *outcome, unsigned cpu,
                      unsigned number)
{
    log_text("%sok %u - %s (CPU %u)", outcome->failed ? "not " : "", number, trial->check->name,
             cpu);
    if (trial->result == RESULT_SKIP) {
        log_text(" # SKIP %s\n", outcome->note);
    } else if (outcome->failed) {
        log_text("\n  ---\n");
        print_yaml("contract", trial->check->contract);
        print_yaml("expected", outcome->expected);
        print_yaml("observed", outcome->observed);
        print_yaml(trial->result == RESULT_ERROR ? "error" : "meaning", outcome->note);
        log_text("  ...\n");
    } else {
        log_text("\n#   expected: %s | observed: %s\n", outcome->expected, outcome->observed);
        if (*outcome->note)
            log_text("#   %s%s\n", trial->found ? "finding: " : "", outcome->note);
    }
}

void report_check_result(const struct trial *trial, unsigned cpu, unsigned number)
{
    struct outcome outcome;

    describe(&outcome, trial);
    print_tap(trial, &outcome, cpu, number);

    log_result("check");
    json_string("name", trial->check->name);
    json_number("cpu", cpu);
    json_string("result", result_names[trial->result]);
    json_string("expected", outcome.expected);
    json_string("observed", outcome.observed);
    json_string("note", *outcome.note ? outcome.note : NULL);
    if (trial->result == RESULT_FAIL || trial->found)
        json_string(trial->found ? "finding" : "cause", causes[trial->cause].name);
    if (trial->known)
        json_bool("known", true);
    if (outcome.modelled)
        json_bool("modelled", true);
    json_end();
}

void report_check_contract(const struct check *check)
{
    log_text("%-24s %s\n", check->name, check->contract);
    for (const struct deviation *row = deviations; row->checks; row++)
        if (name_matches(check->name, row->checks))
            log_text("%-24s   known: %s\n", "", row->reason);

    log_result("contract");
    json_string("name", check->name);
    json_string("contract", check->contract);
    json_bool("judged", !check_is_measurement(check));
    json_string("cause", causes[check->cause].name);
    json_end();
}
