/*
 * What C++ containers need in ring 0, by the names of the Itanium C++ ABI. Nothing can unwind the
 * stack here, so an exception ends the run.
 */
#include "arch/spinlock.h"
#include "kernel/workload/ring0/runtime.h"
#include "lib/libc.h"
#include "lib/string.h"

static void *new_aligned(size_t size, size_t alignment)
{
    void *memory = runtime_aligned_alloc(alignment, size);

    if (!memory)
        runtime_end(STATUS_FAULT, CALLER, "threw std::bad_alloc");
    return memory;
}

static void *new_plain(size_t size)
{
    return new_aligned(size, 0);
}

static void *new_or_null(size_t size)
{
    return runtime_aligned_alloc(0, size);
}

static void *new_aligned_or_null(size_t size, size_t alignment)
{
    return runtime_aligned_alloc(alignment, size);
}

static void throw_exception(void)
{
    runtime_end(STATUS_FAULT, CALLER, "threw a C++ exception, which ring 0 cannot catch,");
}

static void call_pure_virtual(void)
{
    runtime_end(STATUS_FAULT, CALLER, "called a pure virtual function");
}

static int do_nothing(void)
{
    return 0;
}

/* Of a static variable. Compiled code reads the first byte. */
struct static_guard {
    _Atomic bool is_constructed;
    struct spinlock constructing;
};

static void guard_abort(struct static_guard *guard)
{
    spinlock_release(&guard->constructing);
}

static int guard_acquire(struct static_guard *guard)
{
    spinlock_take(&guard->constructing);
    if (!guard->is_constructed)
        return 1;
    guard_abort(guard);
    return 0;
}

static void guard_release(struct static_guard *guard)
{
    guard->is_constructed = true;
    guard_abort(guard);
}

/* Only its address is used, since nothing here looks at types. */
#define PLACEHOLDER(name)                                                                          \
    {                                                                                              \
#name, NULL, true                                                                          \
    }

const struct link_import cxx_imports[] = {
    IMPORT(_Znwm, new_plain),
    IMPORT(_Znam, new_plain),
    IMPORT(_ZnwmSt11align_val_t, new_aligned),
    IMPORT(_ZnamSt11align_val_t, new_aligned),
    IMPORT(_ZnwmRKSt9nothrow_t, new_or_null),
    IMPORT(_ZnamRKSt9nothrow_t, new_or_null),
    IMPORT(_ZnwmSt11align_val_tRKSt9nothrow_t, new_aligned_or_null),
    IMPORT(_ZnamSt11align_val_tRKSt9nothrow_t, new_aligned_or_null),
    IMPORT(__cxa_guard_acquire, guard_acquire),
    IMPORT(__cxa_guard_release, guard_release),
    IMPORT(__cxa_guard_abort, guard_abort),
    IMPORT(__cxa_atexit, do_nothing),
    IMPORT(_ZNSt8ios_base4InitC1Ev, do_nothing),
    IMPORT(_ZNSt8ios_base4InitD1Ev, do_nothing),
    IMPORT(_ZNSt9exceptionD2Ev, do_nothing),
    IMPORT(__cxa_pure_virtual, call_pure_virtual),
    IMPORT(__cxa_allocate_exception, throw_exception),
    IMPORT(__cxa_free_exception, throw_exception),
    IMPORT(__cxa_throw, throw_exception),
    IMPORT(__cxa_rethrow, throw_exception),
    IMPORT(__cxa_throw_bad_array_new_length, throw_exception),
    IMPORT(__cxa_begin_catch, throw_exception),
    IMPORT(__cxa_end_catch, throw_exception),
    IMPORT(__gxx_personality_v0, throw_exception),
    IMPORT(_Unwind_Resume, throw_exception),
    IMPORT(_ZSt9terminatev, throw_exception),
    {"__libc_single_threaded", (void *)1, .is_variable = true},
    PLACEHOLDER(__dso_handle),
    PLACEHOLDER(_ZSt7nothrow),
    PLACEHOLDER(_ZTISt9exception),
    PLACEHOLDER(_ZTVSt9exception),
    PLACEHOLDER(_ZTIN10__cxxabiv115__forced_unwindE),
    {0},
};

const struct link_import *cxx_find_family(const char *name)
{
    static const struct link_import deletes = IMPORT(delete, runtime_free),
                                    throws = IMPORT(throw, throw_exception),
                                    type_tables = PLACEHOLDER(type_info);
    const char *in_std = after_prefix(name, "_ZSt");

    while (in_std && is_digit(*in_std))
        in_std++;
    if (in_std && after_prefix(in_std, "__throw_"))
        return &throws;
    if (after_prefix(name, "_ZdlPv") || after_prefix(name, "_ZdaPv"))
        return &deletes;
    return after_prefix(name, "_ZTVN10__cxxabiv1") ? &type_tables : NULL;
}

const char *cxx_plain_name(const char *name)
{
    if (glob_matches(name, "_Zn*", true))
        return "new";
    return glob_matches(name, "_Zd*", true) ? "delete" : name;
}
