#include "kernel/report/list.h"

#include "kernel/log/json.h"
#include "kernel/log/log.h"

void report_list_heading(const char *heading)
{
    log_text("%s:\n", heading);
}

void report_listed_event(const struct pmu_named_event *named)
{
    const struct pmu_event *event = &named->event;
    /* An event that only a model lacks has its slots, and a side event has none. */
    bool has_code = event->slots || event->status == PMU_COUNTED;
    char encoding[24] = "-";

    if (event->slots & PMU_COUNTER_SLOTS)
        format(encoding, sizeof(encoding), "r%04lx", event->select);
    log_text("  %-32s %-10s %s", named->name, encoding, named->description);
    if (event->extra_msr)
        log_text(" (MSR %#x = %#lx)", event->extra_msr, event->extra_value);
    if (event->note && event->status != PMU_COUNTED)
        log_text(" (%s: %s)", pmu_status_name(event->status), event->note);
    log_text("\n");
    if (!has_code)
        return;

    log_result("event");
    json_string("event", named->name);
    json_hex("encoding", event->select);
    json_string("kind", named->kind);
    json_string("status", pmu_status_name(event->status));
    json_string("note", event->note);
    if (event->extra_msr) {
        json_hex("extra_msr", event->extra_msr);
        json_hex("extra_value", event->extra_value);
    }
    json_string("description", named->description);
    json_end();
}

void report_listed_metric(const struct listed_metric *metric, const char *unit)
{
    log_text("  %-43s %s", metric->name, metric->description);
    if (*metric->groups)
        log_text(" [%s]", metric->groups);
    log_text("\n");
    log_result("formula");
    json_string("name", metric->name);
    json_string("expression", metric->expression);
    json_string("threshold", *metric->threshold ? metric->threshold : NULL);
    json_string("unit", unit);
    json_string("groups", metric->groups);
    json_string("description", metric->description);
    json_end();
}

void report_listed_workload(const struct builtin *builtin)
{
    static const char *const arguments[] = {
        [AMOUNT_NONE] = "", [AMOUNT_COUNT] = " [N]", [AMOUNT_SIZE] = " [SIZE]"};
    char usage[32];

    format(usage, sizeof(usage), "%s%s", builtin->name, arguments[builtin->amount]);
    log_text("  %-16s %s\n", usage, builtin->description);
    log_result("workload");
    json_string("name", builtin->name);
    json_string("description", builtin->description);
    json_end();
}
