#include "kernel/workload/linux/run/run.h"

#include "kernel/log/log.h"
#include "kernel/workload/linux/run/cpus.h"
#include "lib/format.h"
#include "lib/libc.h"
#include "lib/random.h"

#define MOST_REMARKS 64
#define REMARK_SIZE  256

struct run run;

static struct {
    char texts[MOST_REMARKS][REMARK_SIZE];
    unsigned count, reported;
} remarks;

void run_end(enum status status, const char *pattern, ...)
{
    va_list arguments;

    run.status = status;
    if (status != STATUS_OK) {
        va_start(arguments, pattern);
        format_list(run.ending, sizeof(run.ending), pattern, arguments);
        va_end(arguments);
    }
    cpus_stop();
    run_leave();
}

void run_random(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = random_next(&run.random);

        memcpy((char *)bytes + done, &word, min_u64(size - done, sizeof(word)));
    }
}

void remarks_clear(void)
{
    remarks.count = remarks.reported = 0;
}

void remark(const char *pattern, ...)
{
    char text[REMARK_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    format_list(text, sizeof(text), pattern, arguments);
    va_end(arguments);
    for (unsigned i = 0; i < remarks.count; i++)
        if (strcmp(remarks.texts[i], text) == 0)
            return;
    if (remarks.count == MOST_REMARKS)
        return;
    format(remarks.texts[remarks.count], REMARK_SIZE, "%s",
           remarks.count + 1 < MOST_REMARKS ? text : "met more differences than can be listed");
    remarks.count++;
}

void remarks_report(const char *program)
{
    for (; remarks.reported < remarks.count; remarks.reported++)
        log_note("%s %s", program, remarks.texts[remarks.reported]);
}

static const char *error_name(int error)
{
    switch (error) {
    case ENOSYS:
        return "ENOSYS";
    case EINVAL:
        return "EINVAL";
    case ENOTTY:
        return "ENOTTY";
    case EOPNOTSUPP:
        return "EOPNOTSUPP";
    default:
        return "an error";
    }
}

int64_t lacking(int error, const char *pattern, ...)
{
    char what[REMARK_SIZE];
    va_list arguments;

    va_start(arguments, pattern);
    format_list(what, sizeof(what), pattern, arguments);
    va_end(arguments);
    if (error)
        remark("%s, which bareperf does not have: it got %s", what, error_name(error));
    else
        remark("%s, which has no effect in bareperf", what);
    return -error;
}
