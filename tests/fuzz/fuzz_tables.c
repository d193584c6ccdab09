/* A file of tables: one that is accepted can be listed, searched and read to its last metric. */
#include <stdlib.h>
#include <string.h>

#include "kernel/measure/tables.h"
#include "tests/unit/events/cpus.h"

static void read_event(void *length, const struct pmu_named_event *named)
{
    *(size_t *)length += strlen(named->name) + strlen(named->description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pmu_caps caps = CAPS(FUTURE_CPU);
    void *file = memcpy(malloc(size + 1), data, size);
    struct listed_metric metric;
    struct tables read;
    size_t length = 0;

    if (tables_read(&read, file, size)) {
        const char *title = pmu_list_title(&caps, read.events);

        pmu_list_events(&caps, read.events, read_event, &length);
        for (size_t i = 0; tables_metric(&read, title, i, &metric); i++)
            length += strlen(metric.expression) + strlen(metric.sampled_events);
        if (!length)
            abort();
    }
    free(file);
    return 0;
}
