#include "kernel/machine/cpu_set.h"

#include "lib/number.h"
#include "lib/string.h"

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
            return problem_set(problem, "there is no CPU %lu: this machine has CPUs 0 to %u", last,
                               cpu_count - 1);
        while (first <= last)
            cpu_set_add(set, first++);
        if (!*text)
            return true;
    }
}
