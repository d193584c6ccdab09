/* The end of a boot: the log is closed and saved, the run summed up, and the machine stopped. */
#include "arch/power.h"
#include "arch/tsc.h"
#include "kernel/log/log.h"
#include "kernel/log/summary.h"
#include "kernel/machine/consoles.h"
#include "kernel/machine/machine.h"
#include "kernel/machine/saved_log.h"
#include "kernel/machine/settings.h"
#include "lib/format.h"
#include "lib/libc.h"

#define READING_SECONDS 10

/* A stick may hold writes in its cache, and edk2's USB driver never asks it to write them out. */
#define STICK_SECONDS 3

static enum exit_method exit_method(void)
{
    if (settings.exit != EXIT_DEFAULT)
        return settings.exit;
    return *cpu_hypervisor() ? EXIT_POWER_OFF : EXIT_HALT;
}

/* Where the machine switches off, a program may be taking `end` for the serial log's last line. */
PRINTF_LIKE(1, 2) static void sum_up(const char *pattern, ...)
{
    static const char margin[] = "bareperf: ";
    char line[sizeof(struct problem) + 64];
    va_list arguments;

    memcpy(line, margin, sizeof(margin));
    va_start(arguments, pattern);
    format_list(line + strlen(margin), sizeof(line) - strlen(margin), pattern, arguments);
    va_end(arguments);
    if (exit_method() == EXIT_HALT)
        log_note("%s", line + strlen(margin));
    else
        log_screen(line, strlen(line));
}

static void sum_up_commands(enum status status)
{
    sum_up("---- the whole run ----");
    for (unsigned i = 0; i < min_u64(summary.trouble_count, SUMMARY_TROUBLES); i++)
        sum_up("error: %s", summary.troubles[i]);
    if (summary.trouble_count > SUMMARY_TROUBLES)
        sum_up("and %'u more", summary.trouble_count - SUMMARY_TROUBLES);
    sum_up("%'u command%s, %'u failed; status %d: %s", summary.commands,
           summary.commands == 1 ? "" : "s", summary.failed_commands, status,
           status_meaning(status));
}

static void sum_up_log(bool is_saved)
{
    if (is_saved)
        sum_up("the log is on the stick, as '%s'", saved_log_name());
    else if (consoles_serial() && !consoles_serial()->dead)
        sum_up("the log went to the serial port");
    else if (!saved_log_name())
        sum_up("no log was kept: that needs a serial port, or a stick that UEFI can write to");
}

static void wait_seconds(unsigned seconds)
{
    consoles_drain();
    delay_us(seconds * UINT64_C(1000000));
}

void machine_exit(enum status status)
{
    enum exit_method method = exit_method();
    struct problem problem;

    log_end(status);

    bool is_saved = saved_log_possible() && saved_log_finish(&problem);

    sum_up_commands(status);
    if (saved_log_name() && !is_saved)
        log_note("%s", problem.text);
    else if (saved_log_possible() && !is_saved)
        sum_up("%s", problem.text);
    sum_up_log(is_saved);
    if (saved_log_name())
        wait_seconds(STICK_SECONDS);
    if (method == EXIT_HALT) {
        log_note("finished with status %d; the machine can be switched off", status);
    } else if (settings.exit == EXIT_DEFAULT && consoles_screen_only() && !is_saved) {
        /* A hypervisor's window closes with the machine, and with it the only copy. */
        log_note("switching off in %d seconds; exit=halt keeps the screen", READING_SECONDS);
        wait_seconds(READING_SECONDS);
    }
    consoles_drain();
    if (method == EXIT_QEMU)
        power_exit_qemu(status);
    if (method != EXIT_HALT)
        power_off();
    halt_forever();
}
