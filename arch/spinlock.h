/* A lock between CPUs. It starts out zeroed, which is open. */
#ifndef ARCH_SPINLOCK_H
#define ARCH_SPINLOCK_H

#include "arch/x86.h"

struct spinlock {
    bool is_held;
};

static inline bool spinlock_try(struct spinlock *lock)
{
    return !__atomic_exchange_n(&lock->is_held, true, __ATOMIC_ACQUIRE);
}

static inline void spinlock_take(struct spinlock *lock)
{
    while (!spinlock_try(lock))
        while (__atomic_load_n(&lock->is_held, __ATOMIC_RELAXED))
            spin_pause();
}

static inline void spinlock_release(struct spinlock *lock)
{
    __atomic_store_n(&lock->is_held, false, __ATOMIC_RELEASE);
}

#endif
