#include "kernel/bench/msr_counter.h"

#include "arch/guard.h"

const char *msr_counter_open(struct msr_counter *counter, const struct config_line *line)
{
    uint64_t unused;

    if (!msr_try_read(line->counter_msr, &unused))
        return "this CPU has no such MSR to read";
    for (unsigned i = 0; i < line->write_count; i++) {
        const struct msr_value *write = &line->writes[i];
        struct msr_value *before = &counter->before[counter->changed];
        bool readable = msr_try_read(write->msr, &before->value);

        if (!msr_try_write(write->msr, write->value))
            return "this CPU refused one of its MSR writes";
        before->msr = write->msr;
        counter->changed += readable;
    }
    return NULL;
}

void msr_counter_close(struct msr_counter *counter)
{
    while (counter->changed) {
        const struct msr_value *before = &counter->before[--counter->changed];

        msr_try_write(before->msr, before->value);
    }
}
