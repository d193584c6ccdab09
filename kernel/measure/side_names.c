/* The names of the side events, which are perf's. */
#include "kernel/measure/sides.h"

#include "lib/format.h"
#include "lib/libc.h"
#include "lib/number.h"
#include "lib/string.h"
#include "pmu/registers.h"

const char side_is_read_elsewhere[] = "an earlier CPU of the team reads it for both";

static const char *const topdown_names[PMU_TOPDOWN_FIELDS] = {
    "topdown-retiring",  "topdown-bad-spec",      "topdown-fe-bound",  "topdown-be-bound",
    "topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound"};

static const char *const energy_names[PMU_ENERGY_DOMAINS] = {
    "power/energy-pkg/", "power/energy-cores/", "power/energy-ram/",
    "power/energy-gpu/", "power/energy-psys/",  "power_core/energy-core/"};

static const struct l3_term {
    const char *name;
    uint8_t shift, bits;
} l3_terms[] = {
    {"event=", 0, 8},       {"umask=", 8, 8},    {"coreid=", 42, 3},    {"enallslices=", 46, 1},
    {"enallcores=", 47, 1}, {"sliceid=", 48, 3}, {"slicemask=", 48, 4}, {"threadmask=", 56, 8},
};

const char *side_name(enum side_kind kind, unsigned index)
{
    if (kind == SIDE_TOPDOWN)
        return index < COUNT_OF(topdown_names) ? topdown_names[index] : NULL;
    return index < COUNT_OF(energy_names) ? energy_names[index] : NULL;
}

/* Up to the closing slash. */
static bool read_l3_terms(const char *text, uint64_t *select)
{
    for (*select = 0; text && *text != '/'; text += *text == ',') {
        const struct l3_term *term = l3_terms;
        uint64_t value;

        while (term < l3_terms + COUNT_OF(l3_terms) && !after_prefix(text, term->name))
            term++;
        if (term == l3_terms + COUNT_OF(l3_terms) ||
            !(text = scan_number(after_prefix(text, term->name), &value)) || value >> term->bits)
            return false;
        *select |= value << term->shift;
    }
    return text;
}

/* Without the core's PMU before it, and without modifiers. */
static bool is_called(const char *text, const char *name)
{
    const char *rest = after_prefix(text, "cpu/") ?: after_prefix(text, "cpu_core/") ?: text;

    return (rest = after_prefix(rest, name)) && (!*rest || *rest == ':' || *rest == '/');
}

static void drop_name_term(char *text)
{
    for (char *term = text; *term; term++) {
        const char *end = strchr(",/", *term) ? after_prefix(term + 1, "name=") : NULL;

        if (!end)
            continue;
        for (bool is_quoted = false; *end && (is_quoted || !strchr(",/", *end)); end++)
            is_quoted ^= *end == '\'';
        end += *term == '/' && *end == ',';
        memmove(term + (*term == '/'), end, strlen(end) + 1);
        return;
    }
}

enum side_kind side_recognise(struct side_event *side, struct pmu_event *event,
                              const struct pmu_event_label *label)
{
    char text[160];

    *side = (struct side_event){SIDE_NONE};
    if (event->status != PMU_NOT_SUPPORTED)
        return SIDE_NONE;
    format(text, sizeof(text), "%.*s", (int)label->spelt_length, label->spelt ?: "");
    drop_name_term(text);
    if (event->extra_msr == PMU_MSR_AMD_L3_CTL0 ||
        read_l3_terms(after_prefix(text, "amd_l3/"), &event->select))
        side->kind = SIDE_L3;
    for (unsigned i = 0; i < COUNT_OF(topdown_names); i++)
        if (is_called(text, topdown_names[i]))
            *side = (struct side_event){SIDE_TOPDOWN, .index = i};
    for (unsigned i = 0; i < COUNT_OF(energy_names); i++)
        if (after_prefix(text, energy_names[i]))
            *side = (struct side_event){SIDE_ENERGY, .index = i};
    if (side->kind == SIDE_ENERGY || side->kind == SIDE_L3)
        event->rings = PMU_RING_ALL;
    if (side->kind)
        event->generic = PMU_NOT_GENERIC;
    return side->kind;
}
