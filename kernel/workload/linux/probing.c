#include "kernel/workload/linux/probing.h"

#include "kernel/workload/linux/memory/code_map.h"
#include "kernel/workload/linux/run/cpus.h"
#include "kernel/workload/linux/tasks/process.h"
#include "kernel/workload/linux/tasks/user.h"

static void swap_gs(void)
{
    __asm__ volatile("swapgs" : : : "memory");
}

/* It may be called with the program's GS, and outside this CPU's turn in the image. */
static uint64_t identify(uint64_t address)
{
    const struct task *task = thread_current()->task;

    return task ? code_map_identify(task->process->space->code_tag | address) : 0;
}

static void end(void)
{
    cpus_leave(current ? current->process->space->root : NULL);
    swap_gs();
}

/* If the task or the run is over, the program's next instruction faults, and that leads out. */
static bool begin(void)
{
    swap_gs();
    if (!cpus_enter()) {
        swap_gs();
        return false;
    }
    bool is_still_there = current;

    if (!is_still_there)
        end();
    return is_still_there;
}

static size_t read(uint64_t address, void *bytes, size_t size)
{
    size = user_usable_size(address, size, PROT_EXEC);
    user_read(bytes, address, size);
    return size;
}

static bool write(uint64_t address, const void *bytes, size_t size)
{
    return space_patch(current->process->space, address, bytes, size);
}

const struct code_access program_code_access = {identify, begin, end, read, write};
