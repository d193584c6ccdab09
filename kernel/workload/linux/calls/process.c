/* System calls about the process and its machine. No answer depends on the real machine. */
#include <asm/prctl.h>
#include <linux/prctl.h>
#include <linux/sysinfo.h>

#include "kernel/workload/linux/calls/calls.h"
#include "kernel/workload/linux/files/view.h"
#include "kernel/workload/linux/tasks/proc.h"
#include "kernel/workload/linux/tasks/stack.h"
#include "lib/format.h"
#include "lib/libc.h"

#define INIT_PROCESS_ID 1

int64_t sys_getppid(const uint64_t *argument)
{
    const struct process *process = current->process;

    (void)argument;
    return process->parent          ? process->parent->id
           : process == processes() ? CALLER_PROCESS_ID
                                    : INIT_PROCESS_ID;
}

/* 0 is the caller. */
static struct process *process_of(uint64_t id)
{
    return (int)id ? process_find((int)id) : current->process;
}

int64_t sys_getpgid(const uint64_t *argument)
{
    return process_of(argument[0]) ? process_of(argument[0])->group : -ESRCH;
}

int64_t sys_setpgid(const uint64_t *argument)
{
    struct process *process = process_of(argument[0]);
    int group = (int)argument[1];

    if (!process || group < 0)
        return process ? -EINVAL : -ESRCH;
    process->group = group ? group : process->id;
    return 0;
}

int64_t sys_getsid(const uint64_t *argument)
{
    return process_of(argument[0]) ? process_of(argument[0])->session : -ESRCH;
}

int64_t sys_setsid(const uint64_t *argument)
{
    struct process *process = current->process;

    (void)argument;
    if (process->group == process->id)
        return -EPERM;
    return process->group = process->session = process->id;
}

static int64_t write_three_ids(const uint64_t *argument, uint32_t id)
{
    for (unsigned i = 0; i < 3; i++)
        if (user_write(argument[i], &id, sizeof(id)))
            return -EFAULT;
    return 0;
}

int64_t sys_getresuid(const uint64_t *argument)
{
    return write_three_ids(argument, view_caller()->user);
}

int64_t sys_getresgid(const uint64_t *argument)
{
    return write_three_ids(argument, view_caller()->group);
}

int64_t sys_arch_prctl(const uint64_t *argument)
{
    uint32_t code = argument[0];
    uint64_t fs_base = current->fs_base, gs_base = current->gs_base;
    uint64_t components = cpu_vector_components();

    if (code == ARCH_GET_FS || code == ARCH_GET_GS)
        return user_write(argument[1], code == ARCH_GET_FS ? &fs_base : &gs_base, sizeof(uint64_t));
    if (code == ARCH_GET_XCOMP_SUPP || code == ARCH_GET_XCOMP_PERM)
        return user_write(argument[1], &components, sizeof(components));
    if (code == ARCH_REQ_XCOMP_PERM)
        return argument[1] == XSTATE_TILE_DATA && components & BIT(XSTATE_TILE_DATA) ? 0
                                                                                     : -EOPNOTSUPP;
    if (code != ARCH_SET_FS && code != ARCH_SET_GS)
        return lacking(EINVAL, "gave arch_prctl the code %#x", code);
    if (argument[1] >= LOWER_HALF_END)
        return -EPERM;
    task_set_bases(code == ARCH_SET_FS ? argument[1] : fs_base,
                   code == ARCH_SET_GS ? argument[1] : gs_base);
    return 0;
}

int64_t sys_prctl(const uint64_t *argument)
{
    uint32_t option = argument[0];

    switch (option) {
    case PR_GET_NAME:
        return user_write(argument[1], current->name, TASK_NAME_SIZE);
    case PR_SET_NAME:
        if (user_check_string(argument[1], TASK_NAME_SIZE) == -EFAULT)
            return -EFAULT;
        format(memset(current->name, 0, TASK_NAME_SIZE), TASK_NAME_SIZE, "%.15s",
               (const char *)argument[1]);
        return 0;
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        current->process->is_uncounted = option == PR_TASK_PERF_EVENTS_DISABLE;
        run.switched_counters = true;
        return 0;
    /* There are no core files, privileges, timer slack or names for mappings. */
    case PR_GET_DUMPABLE:
    case PR_SET_DUMPABLE:
    case PR_SET_NO_NEW_PRIVS:
    case PR_SET_TIMERSLACK:
    case PR_SET_VMA:
    case PR_CAPBSET_READ:
        return 0;
    default:
        return lacking(EINVAL, "gave prctl the option %u", option);
    }
}

/* Only those of the stack and of descriptors have any effect. */
int64_t sys_prlimit64(const uint64_t *argument)
{
    struct process *process = process_of(argument[0]);
    uint32_t resource = argument[1];

    if (!process || resource >= RLIM_NLIMITS)
        return process ? -EINVAL : -ESRCH;
    struct resource_limit old = process->limits[resource], wanted = old;

    if (argument[2] && user_read(&wanted, argument[2], sizeof(wanted)))
        return -EFAULT;
    if (wanted.soft > wanted.hard || wanted.hard > old.hard)
        return wanted.soft > wanted.hard ? -EINVAL : -EPERM;
    process->limits[resource] = wanted;
    process->descriptors.limit = process->limits[RLIMIT_NOFILE].soft;
    if (resource == RLIMIT_STACK)
        stack_grow_to_limit();
    else if (resource != RLIMIT_NOFILE && resource != RLIMIT_CORE && wanted.soft < old.soft)
        lacking(0, "lowered the resource limit %u", resource);
    return user_write_if_asked(argument[3], &old, sizeof(old));
}

int64_t sys_uname(const uint64_t *argument)
{
    static const char fields[6][65] = {"Linux",    "bareperf", KERNEL_RELEASE,
                                       "bareperf", "x86_64",   "(none)"};

    return user_write(argument[0], fields, sizeof(fields));
}

int64_t sys_sysinfo(const uint64_t *argument)
{
    static const struct sysinfo info = {
        .totalram = SIMULATED_MEMORY, .freeram = SIMULATED_MEMORY, .procs = 1, .mem_unit = 1};

    return user_write(argument[0], &info, sizeof(info));
}

int64_t sys_getrandom(const uint64_t *argument)
{
    if (user_usable_size(argument[0], argument[1], PROT_WRITE) < argument[1])
        return -EFAULT;
    run_random((void *)argument[0], argument[1]);
    return argument[1];
}

int64_t sys_sched_getparam(const uint64_t *argument)
{
    return user_write(argument[1], &(int){0}, sizeof(int));
}
