#include "kernel/report/noise.h"

#include "arch/tsc.h"
#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"
#include "kernel/machine/nodes.h"

static const struct {
    const char *field, *text;
} siblings[] = {
    [SIBLING_NONE] = {"none", "no SMT sibling"},
    [SIBLING_PARKED] = {"parked", "SMT sibling parked"},
    [SIBLING_RUNNING] = {"running", "SMT sibling running"},
    [SIBLING_UNKNOWN] = {"unknown", "SMT sibling unknown"},
};

static void note_disturbances(unsigned cpu, const struct noise *noise)
{
    uint64_t kept = noise->disturbed_runs - noise->repeated_runs;
    const char *cause = !noise->smis        ? "an interrupt"
                        : noise->interrupts ? "an SMI or an interrupt"
                                            : "an SMI";

    /* In a team, the runs may have been disturbed on other CPUs alone. */
    if (!noise->smis && !noise->interrupts)
        return;
    const char *others = noise->is_the_teams ? " here, or by one on another CPU" : "";

    if (noise->repeated_runs)
        log_note("CPU %u: runs that were disturbed by %s%s, and made again: %'lu", cpu, cause,
                 others, noise->repeated_runs);
    if (kept)
        log_note(
            "CPU %u: %'lu of %'lu runs were disturbed by %s%s, whose work is %s their readings",
            cpu, kept, noise->runs, cause, others,
            noise->smm_excluded && !noise->interrupts ? "meant to be left out of" : "in");
}

static void json_conditions(const struct conditions *conditions)
{
    json_string("clock_asked", speed_name(conditions->speed));
    json_string("clock_control", conditions->speed_control);
    json_string("clock_reason", conditions->speed_obstacle);
    json_string("prefetchers", conditions->prefetchers_are_off ? "off" : NULL);
    if (conditions->page_size)
        json_number("page_size",
                    conditions->page_size == PAGES_LARGE ? LARGE_PAGE_SIZE : PAGE_SIZE);
    if (conditions->node != NO_NODE)
        json_number("node", node_number(conditions->node));
    if (conditions->memory_node != NO_NODE)
        json_number("memory_node", node_number(conditions->memory_node));
}

void report_noise_record(unsigned cpu, const struct noise *noise)
{
    log_result("noise");
    json_number("cpu", cpu);
    json_benchmark();
    json_number("runs", noise->runs);
    if (noise->has_smi_count)
        json_number("smis", noise->smis);
    if (noise->interrupts)
        json_number("interrupts", noise->interrupts);
    if (noise->has_smi_count || noise->disturbed_runs) {
        json_number("disturbed_runs", noise->disturbed_runs);
        json_number("repeated_runs", noise->repeated_runs);
    }
    json_bool("smm_excluded", noise->smm_excluded);
    json_string("sibling", siblings[noise->sibling].field);
    if (noise->mperf)
        json_decimal("clock_ratio", format_ratio(noise->aperf, noise->mperf, 3).text);
    if (noise->mperf && tsc_rate().hz)
        json_number("clock_hz", (uint128_t)tsc_rate().hz * noise->aperf / noise->mperf);
    if (noise->runs)
        json_conditions(&noise->conditions);
    json_end();
    note_disturbances(cpu, noise);
}

static void print_conditions(const struct conditions *conditions)
{
    if (conditions->speed_control)
        log_text(", %s asked", speed_name(conditions->speed));
    if (conditions->prefetchers_are_off)
        log_text(", prefetchers off");
    if (conditions->page_size)
        log_text(", %s pages", conditions->page_size == PAGES_LARGE ? "2M" : "4K");
    if (nodes_count() > 1 && conditions->memory_node != NO_NODE)
        log_text(", %s memory (node %u)",
                 conditions->memory_node == conditions->node ? "local" : "remote",
                 node_number(conditions->memory_node));
}

void report_noise_text(const struct noise *noise)
{
    if (noise->has_smi_count)
        log_text("%'lu SMI%s", noise->smis, noise->smis == 1 ? "" : "s");
    else
        log_text("SMIs unknown");
    log_text(", %s, ", siblings[noise->sibling].text);
    if (noise->mperf)
        log_text("clock %s of nominal%s", format_ratio(noise->aperf, noise->mperf, 2).text,
                 machine_is_emulated() ? " (modelled)" : "");
    else
        log_text("clock unknown");
    if (noise->runs)
        print_conditions(&noise->conditions);
    log_text("\n");
}
