/* A nanoBench config file in any encoding, made into events for both vendors. */
#include <stdlib.h>

#include "kernel/bench/config.h"
#include "lib/unicode.h"
#include "tests/unit/events/cpus.h"

static void read_events(const char *text, const struct pmu_caps *caps)
{
    struct config_reader reader = {.next = text};
    struct config_line line;
    struct problem problem;
    struct pmu_event event;
    enum config_result result;

    while ((result = config_next(&reader, &line, &problem)) != CONFIG_END) {
        if (result == CONFIG_BAD)
            continue;
        line.flaw = result == CONFIG_FLAWED ? problem.text : NULL;
        config_make_event(&line, caps, &event);
        if (!*line.name || strpbrk(line.name, "\r\n"))
            abort();
        if (event.status == PMU_COUNTED && (!event.slots || event.select & ~caps->select_bits))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pmu_caps intel = CAPS(SKYLAKE_CPU), amd = CAPS(ZEN4_CPU);
    char *text = malloc(TEXT_DECODED_SIZE(size));

    if (text_decode(data, size, text)) {
        read_events(text, &intel);
        read_events(text, &amd);
    }
    free(text);
    return 0;
}
