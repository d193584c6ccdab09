#include "kernel/workload/linux/tasks/user.h"

#include "kernel/workload/linux/tasks/process.h"
#include "lib/libc.h"

uint64_t user_usable_size(uint64_t address, uint64_t size, unsigned access)
{
    uint64_t usable = 0;

    while (usable < size && space_touch(current->process->space, address + usable, access))
        usable += PAGE_SIZE - (address + usable) % PAGE_SIZE;
    return min_u64(usable, size);
}

int64_t user_read(void *to, uint64_t address, uint64_t size)
{
    if (user_usable_size(address, size, PROT_READ) < size)
        return -EFAULT;
    memcpy(to, (const void *)address, size);
    return 0;
}

int64_t user_write(uint64_t address, const void *from, uint64_t size)
{
    if (user_usable_size(address, size, PROT_WRITE) < size)
        return -EFAULT;
    memcpy((void *)address, from, size);
    return 0;
}

int64_t user_write_if_asked(uint64_t address, const void *from, uint64_t size)
{
    return address ? user_write(address, from, size) : 0;
}

int64_t user_check_string(uint64_t address, uint64_t limit)
{
    for (uint64_t at = address; at - address < limit; at++) {
        if ((at == address || at % PAGE_SIZE == 0) && !user_usable_size(at, 1, PROT_READ))
            return -EFAULT;
        if (!*(const char *)at)
            return 0;
    }
    return -ENAMETOOLONG;
}
