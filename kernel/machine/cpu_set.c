#include "kernel/machine/cpu_set.h"

#include "arch/smp.h"
#include "lib/number.h"
#include "lib/string.h"

static bool refuse_absent(uint64_t cpu, unsigned cpu_count, struct problem *problem)
{
    return problem_set(problem, "there is no CPU %lu: this machine has CPUs 0 to %u", cpu,
                       cpu_count - 1);
}

bool cpu_set_parse(struct cpu_set *set, const char *list, unsigned cpu_count,
                   struct problem *problem)
{
    for (const char *text = list;; text++) {
        uint64_t first, last;

        text = scan_number(skip_blanks(text), &first);
        last = first;
        if (text && *text == '-')
            text = scan_number(text + 1, &last);
        if (!text || (*text && *text != ',') || last < first)
            return problem_set(problem, "'%.60s' is not a list of CPUs such as 0,2-5", list);
        if (last >= cpu_count)
            return refuse_absent(last, cpu_count, problem);
        while (first <= last)
            cpu_set_add(set, first++);
        if (!*text)
            return true;
    }
}

bool cpu_require(unsigned cpu, struct problem *problem)
{
    if (cpu >= smp_cpu_count())
        return refuse_absent(cpu, smp_cpu_count(), problem);
    return smp_is_online(cpu) ||
           problem_set(problem, "CPU %u was not started, so it cannot be used", cpu);
}

bool cpu_set_choose(struct cpu_set *set, const char *const *lists, size_t list_count, bool all,
                    struct problem *problem)
{
    for (size_t i = 0; i < list_count; i++)
        if (!cpu_set_parse(set, lists[i], smp_cpu_count(), problem))
            return false;
    for (unsigned cpu = 0; all && cpu < smp_cpu_count(); cpu++)
        if (smp_is_online(cpu))
            cpu_set_add(set, cpu);
    FOR_EACH_CPU (cpu, set)
        if (!cpu_require(cpu, problem))
            return false;
    return true;
}
