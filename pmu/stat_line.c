#include "internal/stat_line.h"
#include "internal/text.h"

enum {
    VALUE_COLUMNS = 18
};

void pmu_format_stat_line(char line[PMU_STAT_LINE_SIZE], enum pmu_generic generic,
                          enum pmu_status status, const uint64_t *count, const char *note)
{
    char digits[PMU_NUMBER_SIZE];
    const char *value = status == PMU_NOT_SUPPORTED ? "   <not supported>" : "     <not counted>";

    if (count)
        value = pmu_format_number(digits, *count, PMU_THOUSANDS, VALUE_COLUMNS);
    PMU_FORMAT(line, PMU_STAT_LINE_SIZE, note ? "{0}  {1}  # {2}\n" : "{0}  {1}\n", value,
               pmu_generic_name(generic), note);
}
