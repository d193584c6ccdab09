#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/report/check.h"

#define WRAP_COLUMN 78 /* fits a screen */
#define LABEL_WIDTH 14

static const struct {
    const char *key, *label;
} uses[USE_KINDS] = {
    [USE_COUNTING] = {"counting", "counting"},
    [USE_SAMPLING] = {"sampling", "sampling"},
    [USE_REPLAY] = {"replay", "exact replay"},
};

static const struct {
    const char *key, *words;
} trusts[] = {
    [TRUST_SAFE] = {"safe", "safe to rely on"},
    [TRUST_CAUTION] = {"caution", "usable with care: see below"},
    [TRUST_UNKNOWN] = {"unknown", "not established: not all of its checks ran"},
    [TRUST_BROKEN] = {"broken", "NOT safe"},
};

static void print_paragraph(const char *label, const char *text)
{
    log_paragraph(WRAP_COLUMN, "#   ", label, LABEL_WIDTH, text);
}

static void describe_place(char *text, size_t size, const struct evidence *evidence)
{
    unsigned cpus = evidence->cpus.count, first = 0;

    while (!cpu_set_has(&evidence->cpus, first))
        first++;
    format(text, size, "%s, on CPU %u", evidence->first_check, first);
    if (cpus > 1)
        format_append(text, size, " and %u more", cpus - 1);
    if (evidence->counters)
        format_append(text, size, ": %s", pmc_names(evidence->counters).text);
}

static void print_cause(enum cause_id id, const struct evidence *evidence)
{
    char text[320];

    log_text("#\n");
    print_paragraph(cause_is_finding(id) ? "finding" : "BROKEN",
                    format(text, sizeof(text), "%s [%s]", causes[id].what, causes[id].name));
    print_paragraph("likely cause", causes[id].why);
    describe_place(text, sizeof(text), evidence);
    print_paragraph("shown by", text);
}

static void print_verdict(const struct verdict *verdict)
{
    const unsigned *results = verdict->results;

    log_text("#\n# Verdict: %u passed, %u failed, %u skipped", results[RESULT_PASS],
             results[RESULT_FAIL], results[RESULT_SKIP]);
    if (results[RESULT_ERROR])
        log_text(", and %u broke, which is no evidence against the PMU", results[RESULT_ERROR]);
    log_text("\n");
    for (enum use use = 0; use < USE_KINDS; use++)
        print_paragraph(uses[use].label, trusts[verdict_trust(verdict, use)].words);
    for (enum cause_id id = 0; id < CAUSE_KINDS; id++)
        if (verdict->evidence[id].first_check)
            print_cause(id, &verdict->evidence[id]);
    for (unsigned row = 0; deviations[row].checks; row++) {
        if (verdict->deviations & BIT(row)) {
            log_text("#\n");
            print_paragraph("known", deviations[row].reason);
        }
    }
}

static void record_cause(enum cause_id id, const struct evidence *evidence)
{
    log_result(cause_is_finding(id) ? "finding" : "cause");
    json_string("name", causes[id].name);
    json_string("what", causes[id].what);
    json_string("likely_cause", causes[id].why);
    json_string("check", evidence->first_check);
    json_string("counters", evidence->counters ? pmc_names(evidence->counters).text : NULL);
    json_begin_array("cpus");
    FOR_EACH_CPU (cpu, &evidence->cpus)
        json_number(NULL, cpu);
    json_end_array();
    json_end();
}

static void json_causes(const struct verdict *verdict, bool findings)
{
    json_begin_array(findings ? "findings" : "causes");
    for (enum cause_id id = 0; id < CAUSE_KINDS; id++)
        if (verdict->evidence[id].first_check && cause_is_finding(id) == findings)
            json_string(NULL, causes[id].name);
    json_end_array();
}

void report_check_verdict(const struct verdict *verdict)
{
    print_verdict(verdict);
    for (enum cause_id id = 0; id < CAUSE_KINDS; id++)
        if (verdict->evidence[id].first_check)
            record_cause(id, &verdict->evidence[id]);

    log_result("verdict");
    for (enum use use = 0; use < USE_KINDS; use++)
        json_string(uses[use].key, trusts[verdict_trust(verdict, use)].key);
    json_number("passed", verdict->results[RESULT_PASS]);
    json_number("failed", verdict->results[RESULT_FAIL]);
    json_number("skipped", verdict->results[RESULT_SKIP]);
    json_number("errors", verdict->results[RESULT_ERROR]);
    json_causes(verdict, false);
    json_causes(verdict, true);
    json_begin_array("known");
    for (unsigned row = 0; deviations[row].checks; row++)
        if (verdict->deviations & BIT(row))
            json_string(NULL, deviations[row].reason);
    json_end_array();
    json_end();
}
