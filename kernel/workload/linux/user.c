#include "kernel/workload/linux/user.h"

#include "arch/paging.h"
#include "kernel/workload/linux/space.h"
#include "lib/libc.h"

static bool user_can(unsigned access, uint64_t address, uint64_t size)
{
    if (address >= LOWER_HALF_END || size > LOWER_HALF_END - address)
        return false;
    for (uint64_t at = address; at < address + size; at = align_down(at, PAGE_SIZE) + PAGE_SIZE)
        if (!(space_protection(at) & access))
            return false;
    return true;
}

bool user_can_read(uint64_t address, uint64_t size)
{
    return user_can(PROT_READ, address, size);
}

bool user_can_write(uint64_t address, uint64_t size)
{
    return user_can(PROT_WRITE, address, size);
}

int64_t user_read(void *to, uint64_t address, uint64_t size)
{
    if (!user_can_read(address, size))
        return -EFAULT;
    memcpy(to, (const void *)address, size);
    return 0;
}

int64_t user_write(uint64_t address, const void *from, uint64_t size)
{
    if (!user_can_write(address, size))
        return -EFAULT;
    memcpy((void *)address, from, size);
    return 0;
}

int64_t user_check_string(uint64_t address, uint64_t limit)
{
    for (uint64_t at = address; at - address < limit; at++) {
        if ((at == address || at % PAGE_SIZE == 0) && !user_can_read(at, 1))
            return -EFAULT;
        if (!*(const char *)at)
            return 0;
    }
    return -ENAMETOOLONG;
}
