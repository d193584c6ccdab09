#include "kernel/log/log.h"
#include "kernel/machine/consoles.h"
#include "kernel/machine/machine.h"
#include "kernel/report/machine.h"
#include "kernel/request/request.h"

static const struct request default_request = {.text = "info; stat"};

static bool read_inputs(const struct boot_info *boot, struct request *conf, struct problem *problem)
{
    if (*boot->problem.text)
        return problem_set(problem, "%s", boot->problem.text);
    if (!files_add_modules(boot, problem))
        return false;
    const struct file *file = files_find("bareperf.conf");

    return !file || request_from_file(file, conf, problem);
}

/* The command line has the last word, on settings and on which commands run. */
static const struct request *apply_settings(const struct request *conf,
                                            const struct request *command_line)
{
    const struct request *chosen = request_apply_settings(conf) ? conf : &default_request;

    return request_apply_settings(command_line) ? command_line : chosen;
}

void kernel_main(struct boot_info *boot)
{
    struct request conf = {.text = ""}, command_line = {.text = boot->command_line};
    struct problem problem, console_problem;

    machine_init(boot);
    bool readable = read_inputs(boot, &conf, &problem);
    const struct request *commands = apply_settings(&conf, &command_line);
    bool has_console = consoles_open_serial(&console_problem);

    machine_find_cpus();
    report_machine();

    enum status status = readable ? STATUS_OK : log_bad_request(&problem);

    if (!has_console)
        status = log_bad_request(&console_problem);
    status = status_worse(status, request_check_settings(&conf));
    status = status_worse(status, request_check_settings(&command_line));
    machine_start_cpus();
    if (readable || commands == &command_line)
        status = status_worse(status, request_run(commands));
    machine_exit(status);
}
