#include "kernel/report/check.h"

#include "arch/memory.h"
#include "arch/smp.h"
#include "kernel/check/catalogue.h"
#include "kernel/check/driver.h"
#include "kernel/check/user.h"
#include "kernel/log/log.h"
#include "kernel/request/command.h"
#include "kernel/request/options.h"

#define OPTION_JUNIT OPTION_LONG_ONLY

struct session {
    bool lists, cpus_chosen;
    struct cpu_set cpus;
    struct selection selection;
    struct driver driver;
    struct verdict verdict;
    unsigned reported;
};

static const struct option options[] = {
    {"cpu", 'C', true}, {"list", 'l', false}, {"junit", OPTION_JUNIT, true}, {0}};

static bool read_option(void *context, const struct option *option, const char *value,
                        struct problem *problem)
{
    struct session *session = context;

    if (option->id == 'C') {
        session->cpus_chosen = true;
        return cpu_set_parse(&session->cpus, value, smp_cpu_count(), problem);
    }
    if (option->id == 'l')
        session->lists = true;
    else
        log_note("the image writes no files: `bareperf report --junit FILE LOG` makes this one");
    return true;
}

/* Returns how many CPUs to test, or 0 with a problem. */
static unsigned settle_cpus(struct session *session, struct problem *problem)
{
    unsigned count = 0;

    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++) {
        if (!session->cpus_chosen && smp_is_online(cpu))
            cpu_set_add(&session->cpus, cpu);
        if (!cpu_set_has(&session->cpus, cpu))
            continue;
        if (!smp_is_online(cpu))
            return problem_set(problem, "CPU %u was not started, so it cannot be tested", cpu);
        count++;
    }
    return count;
}

static void test_cpu(struct session *session, unsigned cpu)
{
    struct driver *driver = &session->driver;

    driver_open(driver, cpu);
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
    struct problem problem;
    unsigned cpu_count = settle_cpus(session, &problem);

    if (!cpu_count)
        return log_bad_request(&problem);
    if (!user_work_prepare())
        return log_out_of_memory("the checks");
    verdict->partial = !session->selection.complete;
    report_check_plan(cpu_count * session->selection.count);
    for (unsigned cpu = 0; cpu < smp_cpu_count(); cpu++)
        if (cpu_set_has(&session->cpus, cpu))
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
    int first = options_parse(argc, argv, options, read_option, session, &problem);

    if (first < 0 || !catalogue_select(&session->selection, argv + first, argc - first, &problem))
        return log_bad_request(&problem);
    if (!session->lists)
        return test_cpus(session);
    for (unsigned i = 0; i < session->selection.count; i++)
        report_check_contract(session->selection.checks[i]);
    return STATUS_OK;
}

COMMAND(check, run_check);
