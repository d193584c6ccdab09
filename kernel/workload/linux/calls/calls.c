#include "kernel/workload/linux/calls/calls.h"

#include <asm/unistd_64.h>
#include <linux/sched.h>
#include <linux/signal.h>

#include "kernel/workload/linux/files/view.h"

/* For the rows of calls.def. */
#define CWD    ((uint64_t)AT_FDCWD)
#define ARG(n) argument[n]

static int64_t if_open(uint64_t descriptor, int64_t result)
{
    return file_at(descriptor) ? result : -EBADF;
}

static int64_t if_found(uint64_t path, unsigned flags, int64_t result)
{
    struct node *node;
    int64_t error = node_at(AT_FDCWD, path, flags, &node);

    return error ? error : result;
}

#define CALL(name, function)
#define SAME_AS(name, function, ...)                                                               \
    static int64_t call_##name(const uint64_t *argument)                                           \
    {                                                                                              \
        (void)argument;                                                                            \
        return function((const uint64_t[6]){__VA_ARGS__});                                         \
    }
#define ANSWER(name, value)                                                                        \
    static int64_t call_##name(const uint64_t *argument)                                           \
    {                                                                                              \
        (void)argument;                                                                            \
        return value;                                                                              \
    }
#include "kernel/workload/linux/calls/calls.def"
#undef CALL
#undef SAME_AS
#undef ANSWER

#define CALL(name, function)         [__NR_##name] = (function),
#define SAME_AS(name, function, ...) [__NR_##name] = call_##name,
#define ANSWER(name, value)          [__NR_##name] = call_##name,

static system_call *const calls[] = {
#include "kernel/workload/linux/calls/calls.def"
};

int64_t system_call_dispatch(uint32_t number, const uint64_t *argument)
{
    if (number < COUNT_OF(calls) && calls[number])
        return calls[number](argument);
    const char *name = number < MAX_CALL_NAMES ? system_call_names[number] : NULL;

    return lacking(ENOSYS, "made system call %u (%s)", number, name ? name : "unknown");
}
