#include "kernel/machine/machine.h"
#include "kernel/machine/saved_log.h"
#include "kernel/request/command.h"
#include "lib/libc.h"

static const char *why_not(void)
{
    const char *path = machine_boot_info()->path;

    if (strcmp(path, "efi") == 0)
        return "the firmware is gone: put `save` in bareperf.conf, on a FAT volume";
    if (strcmp(path, "grub-uefi") == 0)
        return "GRUB has ended the firmware's drivers: boot the .img or bareperf.efi instead";
    return "only UEFI firmware can write to the stick: boot it in UEFI mode, or keep a serial log";
}

static enum status run_save(int argc, char **argv)
{
    struct problem problem;

    if (argc != 2)
        return log_error(STATUS_BAD_REQUEST, "save takes one file name, as in `save run.log`");
    if (!saved_log_can_be_called(argv[1]))
        return log_error(STATUS_BAD_REQUEST,
                         "cannot save as '%.60s': give a plain name for the stick's root, of at "
                         "most %d bytes and without \" * / : < > ? \\ |",
                         argv[1], LOG_NAME_SIZE - 1);
    if (!saved_log_possible())
        return log_error(STATUS_BAD_REQUEST, "cannot save the log, because %s", why_not());
    if (saved_log_name())
        log_note("the log goes to '%s'", saved_log_name());
    else if (!saved_log_begin(argv[1], &problem))
        return log_bad_request(&problem);
    return STATUS_OK;
}

#include "kernel/commands/save.def"
COMMAND(save, run_save);
