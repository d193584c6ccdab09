/* The event parser. The first byte chooses the CPU, and whether it has tables and counters. */
#include <stdlib.h>

#include "tests/unit/events/parsing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct signature cpus[] = {
        SKYLAKE_CPU, ICE_LAKE_CPU, ALDER_LAKE_P, ALDER_LAKE_E,
        CORE2_CPU,   K8_CPU,       ZEN2_CPU,     ZEN4_CPU,
    };

    if (size == 0)
        return 0;

    struct pmu_caps caps = caps_of(cpus[data[0] % 8]);
    struct parsed parsed = {0};
    char *text = calloc(size, 1);

    if (!text)
        return 0;
    memcpy(text, data + 1, size - 1);
    if (data[0] & 0x80)
        caps.usable = 0;
    parse_more(&parsed, &caps, data[0] & 0x08 ? NULL : &pmu_vendor_tables, text);
    if (!is_sound(&parsed, &caps, text))
        abort();
    free(text);
    return 0;
}
