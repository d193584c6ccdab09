#include "kernel/check/operator.h"

#include "arch/apic_timer.h"
#include "arch/cpu.h"
#include "arch/tsc.h"
#include "kernel/log/json.h"
#include "kernel/log/log.h"
#include "kernel/machine/consoles.h"
#include "kernel/machine/settings.h"

#define SECOND_US 1000000

/* Each step has a key of its own, so that one which is pressed twice answers no later question. */
static const struct {
    const char *name, *request;
    char key;
} steps[] = {
    [STEP_START] = {"start", "press P to prepare for a reset, or R if this boot follows that reset",
                    'r'},
    [STEP_RESTORE] = {"restore", "save this machine, restore it, and then press S", 's'},
    [STEP_MIGRATION] = {"migration", "migrate this machine while it runs, and then press M", 'm'},
};

static void announce(const char *step)
{
    log_result("awaiting");
    json_string("step", step);
    json_end();
    consoles_drain();
}

static enum answer read_answer(enum step step)
{
    int key = uart_read(consoles_serial());

    if (key >= 'A' && key <= 'Z')
        key += 'a' - 'A';
    if (key == steps[step].key)
        return ANSWER_DONE;
    if (key == 'p' && step == STEP_START)
        return ANSWER_PREPARE;
    return key == 'x' ? ANSWER_LEAVE_OUT : ANSWER_NONE;
}

/* Seconds are counted one by one, since the TSC may jump by the whole time that was spent saved. */
enum answer operator_ask(enum step step)
{
    enum answer answer = ANSWER_NONE;

    log_note("life cycle: %s; X leaves this step out", steps[step].request);
    announce(steps[step].name);
    for (unsigned second = 0; second < 60 * OPERATOR_MINUTES; second++) {
        for (struct deadline end = deadline_after_us(SECOND_US); !deadline_passed(end);) {
            if ((answer = read_answer(step)) != ANSWER_NONE)
                return answer;
            if (*cpu_hypervisor() && !settings.cautious)
                nap();
        }
    }
    return answer;
}

void operator_await_reset(void)
{
    log_text("Bail out! The counters are prepared for a reset.\n");
    log_note("life cycle: reset this machine without switching it off, and run the check again");
    announce("reset");
    log_command_done("check", STATUS_UNAVAILABLE);
    log_end(STATUS_UNAVAILABLE);
    consoles_drain();
    halt_forever();
}
