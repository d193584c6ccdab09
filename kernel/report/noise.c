#include "kernel/report/noise.h"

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

void report_noise_record(unsigned cpu, const struct noise *noise)
{
    log_result("noise");
    json_number("cpu", cpu);
    json_number("runs", noise->runs);
    if (noise->has_smi_count) {
        json_number("smis", noise->smis);
        json_number("disturbed_runs", noise->disturbed_runs);
    }
    json_bool("smm_excluded", noise->smm_excluded);
    json_string("sibling", siblings[noise->sibling].field);
    if (noise->mperf)
        json_decimal("clock_ratio", format_ratio(noise->aperf, noise->mperf, 3).text);
    json_end();
    if (noise->smis)
        log_note("CPU %u: %'lu of %'lu runs were disturbed by an SMI, whose work is %s the counts",
                 cpu, noise->disturbed_runs, noise->runs,
                 noise->smm_excluded ? "meant to be left out of" : "in");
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
