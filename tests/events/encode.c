/*
 * The library's parser as a filter, for the tests beside it:
 *
 *     encode VENDOR FAMILY MODEL STEPPING NATIVE_MODEL [TABLES_FILE]
 *
 * Each line of input is one event, or "?" for the CPU's list. Each answer is a line of fields
 * between tabs: "error" and the message, or the status, name, select, filter register, filter
 * value, slots, whether it must be alone, and description.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/measure/tables.h"
#include "tests/unit/events/cpus.h"

static void print(void *context, const struct pmu_named_event *named)
{
    const struct pmu_event *event = &named->event;

    (void)context;
    printf("%s\t%s\t%" PRIu64 "\t%" PRIu32 "\t%" PRIu64 "\t%" PRIu32 "\t%d\t%s\n",
           pmu_status_name(event->status), named->name, event->select, event->extra_msr,
           event->extra_value, event->slots, event->alone, named->description);
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 0);
}

int main(int argc, char **argv)
{
    char line[1024];

    static _Alignas(uint64_t) char file[4 << 20];
    struct tables known = {.events = &pmu_vendor_tables};
    FILE *input = argc == 7 ? fopen(argv[6], "rb") : NULL;

    if (argc != 6 && !(input && tables_read(&known, file, fread(file, 1, sizeof file, input))))
        return 2;

    struct pmu_caps caps = caps_of((struct signature){argv[1], number(argv[2]), number(argv[3]),
                                                      number(argv[4]), number(argv[5])});

    while (fgets(line, sizeof line, stdin)) {
        struct pmu_named_event named = {.name = line, .description = ""};
        struct pmu_event_label label;
        struct pmu_parse_error error;
        size_t count = 0;

        line[strcspn(line, "\n")] = '\0';
        if (strcmp(line, "?") == 0)
            pmu_list_events(&caps, known.events, print, NULL);
        else if (pmu_parse_events(&caps, known.events, line, PMU_RING_ALL, &named.event, &label,
                                  &count, 1, &error))
            print(NULL, &named);
        else
            printf("error\t%s\n", error.text);
    }
    return 0;
}
