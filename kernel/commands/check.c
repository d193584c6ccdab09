#include "kernel/report/check.h"

#include "arch/memory.h"
#include "kernel/check/catalogue.h"
#include "kernel/check/driver.h"
#include "kernel/check/user.h"
#include "kernel/machine/consoles.h"
#include "kernel/request/command.h"

struct session {
    bool list, life_cycle;
    struct word_list cpu_lists;
    struct cpu_set cpus;
    struct selection selection;
    struct driver driver;
    struct verdict verdict;
    unsigned reported;
};

#define OPTIONS struct session
#include "kernel/commands/check.def"

static void test_cpu(struct session *session, unsigned cpu)
{
    struct driver *driver = &session->driver;

    driver_open(driver, cpu, session->life_cycle && !session->reported);
    report_check_pmu(&driver->pmu, cpu);
    for (unsigned i = 0; i < session->selection.count; i++) {
        const struct trial *trial = driver_run(driver, session->selection.checks[i]);

        report_check_result(trial, cpu, ++session->reported);
        verdict_add_trial(&session->verdict, trial, cpu);
    }
    verdict_add_pmu(&session->verdict, &driver->pmu, cpu);
    driver_close(driver);
}

static enum status test_cpus(struct session *session)
{
    struct verdict *verdict = &session->verdict;

    if (session->life_cycle && !consoles_serial())
        return log_error(STATUS_BAD_REQUEST,
                         "--life-cycle waits for keys, so it needs a serial console");
    if (!user_work_prepare())
        return log_out_of_memory("the checks");
    verdict->partial = !session->selection.complete;
    report_check_plan(session->cpus.count * session->selection.count);
    FOR_EACH_CPU (cpu, &session->cpus)
        test_cpu(session, cpu);
    report_check_verdict(verdict);
    if (!verdict->any_usable)
        log_error(STATUS_UNAVAILABLE, "no usable PMU: %s", causes[verdict->unusable_by].what);
    return verdict_status(verdict);
}

static enum status run_check(int argc, char **argv)
{
    struct session *session = SCRATCH_ARRAY(struct session, 1);
    struct problem problem;

    if (!session)
        return log_out_of_memory("the checks");
    int first = options_parse(&check_usage, argc, argv, session, &problem);
    const struct word_list *lists = &session->cpu_lists;

    if (first < 0 ||
        !cpu_set_choose(&session->cpus, lists->words, lists->count, !lists->count, &problem) ||
        !catalogue_select(&session->selection, argv + first, argc - first, &problem))
        return log_bad_request(&problem);
    if (!session->list)
        return test_cpus(session);
    for (unsigned i = 0; i < session->selection.count; i++)
        report_check_contract(session->selection.checks[i]);
    return STATUS_OK;
}

COMMAND(check, run_check);
