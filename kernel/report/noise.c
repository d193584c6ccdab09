#include "kernel/report/noise.h"

#include "kernel/log/benchmark.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/identity.h"

static const struct {
    const char *field, *text;
} siblings[] = {
    [SIBLING_NONE] = {"none", "no SMT sibling"},
    [SIBLING_PARKED] = {"parked", "SMT sibling parked"},
    [SIBLING_UNKNOWN] = {"unknown", "SMT sibling unknown"},
};

static void note_disturbances(unsigned cpu, const struct noise *noise)
{
    uint64_t kept = noise->disturbed_runs - noise->repeated_runs;
    const char *cause = !noise->smis        ? "an interrupt"
                        : noise->interrupts ? "an SMI or an interrupt"
                                            : "an SMI";

    if (noise->repeated_runs)
        log_note("CPU %u: runs that were disturbed by %s, and made again: %'lu", cpu, cause,
                 noise->repeated_runs);
    if (kept)
        log_note("CPU %u: %'lu of %'lu runs were disturbed by %s, whose work is %s their readings",
                 cpu, kept, noise->runs, cause,
                 noise->smm_excluded && !noise->interrupts ? "meant to be left out of" : "in");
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
    json_end();
    note_disturbances(cpu, noise);
}

void report_noise_text(const struct noise *noise)
{
    if (noise->has_smi_count)
        log_text("%'lu SMI%s", noise->smis, noise->smis == 1 ? "" : "s");
    else
        log_text("SMIs unknown");
    log_text(", %s, ", siblings[noise->sibling].text);
    if (noise->mperf)
        log_text("clock %s of nominal%s\n", format_ratio(noise->aperf, noise->mperf, 2).text,
                 machine_is_emulated() ? " (modelled)" : "");
    else
        log_text("clock unknown\n");
}
