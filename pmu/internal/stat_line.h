/* One line of either kind of stat. */
#ifndef PMU_STAT_LINE_H
#define PMU_STAT_LINE_H

#include "../event.h"

enum {
    PMU_STAT_LINE_SIZE = 176
};

/* With no `count`, the status chooses what stands in its place. `note` may be NULL. */
void pmu_format_stat_line(char line[PMU_STAT_LINE_SIZE], enum pmu_generic generic,
                          enum pmu_status status, const uint64_t *count, const char *note);

#endif
