#include "kernel/workload/linux/calls.h"

#include <asm/unistd_64.h>

#include "kernel/log/log.h"
#include "kernel/workload/linux/process.h"

#define CALL(name, function) [__NR_##name] = {true, function, 0},
#define ANSWER(name, value)  [__NR_##name] = {true, NULL, value},

static const struct {
    bool known;
    system_call *function;
    int answer;
} calls[] = {
#include "kernel/workload/linux/calls.def"
};

static void remember_unknown(struct unknown_calls *unknown, uint32_t number)
{
    for (unsigned i = 0; i < unknown->count; i++)
        if (unknown->numbers[i] == number)
            return;
    if (unknown->count < COUNT_OF(unknown->numbers))
        unknown->numbers[unknown->count++] = number;
}

int64_t system_call_dispatch(uint64_t rax, const uint64_t *argument)
{
    uint32_t number = rax;

    if (number < COUNT_OF(calls) && calls[number].known)
        return calls[number].function ? calls[number].function(argument) : calls[number].answer;
    remember_unknown(current->unknown_calls, number);
    return -ENOSYS;
}

void unknown_calls_report(struct unknown_calls *unknown, const char *program)
{
    for (; unknown->reported < unknown->count; unknown->reported++) {
        uint32_t number = unknown->numbers[unknown->reported];
        const char *name = number < MAX_CALL_NAMES ? system_call_names[number] : NULL;

        log_note("%s made system call %u (%s), which bareperf does not have: it got ENOSYS",
                 program, number, name ? name : "unknown");
    }
}
