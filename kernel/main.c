#include "kernel/machine/consoles.h"
#include "kernel/machine/identity.h"
#include "kernel/machine/machine.h"
#include "kernel/request/request.h"

void kernel_main(struct boot_info *boot)
{
    struct boot_request request;
    enum status status;

    machine_init(boot);
    boot_request_read(&request, boot);
    consoles_open_serial();
    machine_find_cpus();
    machine_begin_log();
    saved_log_start(request.log_name);
    status = consoles_check();
    status = status_worse(status, boot_request_check(&request));
    machine_start_cpus();
    status = status_worse(status, request_run(&request.commands));
    machine_exit(status);
}
