/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"

#include "qapi/error.h"
#include "qemu/cutils.h"

#include "core.h"
#include "precise.h"

static const char *const dialect_names[DIALECT_COUNT] = {
    [DIALECT_NONE] = "none",
    [DIALECT_CORE2] = "core2",
    [DIALECT_NEHALEM] = "nehalem",
    [DIALECT_ICELAKE] = "icelake",
    [DIALECT_SILVERMONT] = "silvermont",
    [DIALECT_GRACEMONT] = "gracemont",
    [DIALECT_ZHAOXIN] = "zhaoxin",
    [DIALECT_K7] = "k7",
    [DIALECT_BULLDOZER] = "bulldozer",
    [DIALECT_ZEN] = "zen",
    [DIALECT_ZEN4] = "zen4",
};

static bool parse_dialect(Core *core, const char *name)
{
    for (Dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        if (g_str_equal(name, dialect_names[dialect])) {
            core->dialect = dialect;
            return true;
        }
    }
    return false;
}

static bool parse_leaf(Core *core, char **words)
{
    if (core->leaf_count == MAX_LEAVES) {
        return false;
    }
    Leaf *leaf = &core->leaves[core->leaf_count++];
    uint32_t *fields[] = {&leaf->leaf, &leaf->subleaf, &leaf->eax,
                          &leaf->ebx,  &leaf->ecx,     &leaf->edx};

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (qemu_strtoui(words[i], NULL, 16, fields[i]) != 0) {
            return false;
        }
    }
    return true;
}

static bool parse_field(Core *core, const char *name, const char *value)
{
    const struct {
        const char *name;
        uint32_t *field;
        uint32_t least, most;
    } fields[] = {
        {"version", &core->version, 0, UINT8_MAX},
        {"general", &core->general, 0, (1u << MAX_GENERAL) - 1},
        {"fixed", &core->fixed, 0, (1u << MAX_FIXED) - 1},
        {"general_width", &core->general_width, 1, 64},
        {"fixed_width", &core->fixed_width, 1, 64},
        {"absent_events", &core->absent_events, 0, UINT32_MAX},
        {"capabilities", &core->capabilities, 0, UINT32_MAX},
        {"branch_records", &core->branch_records, 0, MAX_BRANCH_RECORDS},
        {"width", &core->width, 2, 16},
        {"tsc_khz", &core->tsc_khz, 1, UINT32_MAX},
        {"bus_divisor", &core->bus_divisor, 1, UINT32_MAX},
        {"kvm", &core->kvm, 0, 1},
    };

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (g_str_equal(name, fields[i].name)) {
            return qemu_strtoui(value, NULL, 16, fields[i].field) == 0 &&
                   *fields[i].field >= fields[i].least && *fields[i].field <= fields[i].most;
        }
    }
    return false;
}

static bool parse_item(Core *core, const char *item)
{
    g_auto(GStrv) words = g_strsplit(item, ":", -1);

    if (g_strv_length(words) < 2) {
        return false;
    }
    if (g_str_equal(words[0], "cpuid")) {
        return parse_leaf(core, words + 1);
    }
    if (g_str_equal(words[0], "dialect")) {
        return parse_dialect(core, words[1]);
    }
    return parse_field(core, words[0], words[1]);
}

bool core_parse(Core *core, const char *cores, unsigned cpu_index, Error **errp)
{
    if (!cores || !*cores) {
        error_setg(errp, "the CPU has no description: start it with `bareperf emulate`");
        return false;
    }
    g_auto(GStrv) descriptions = g_strsplit(cores, "+", -1);
    g_auto(GStrv) items =
        g_strsplit(descriptions[cpu_index % g_strv_length(descriptions)], "/", -1);

    for (char **item = items; *item; item++) {
        if (!parse_item(core, *item)) {
            error_setg(errp, "bad item '%s' in the description of the CPU", *item);
            return false;
        }
    }
    return true;
}

const Leaf *core_find_leaf(const Core *core, uint32_t leaf, uint32_t subleaf)
{
    for (unsigned i = 0; i < core->leaf_count; i++) {
        if (core->leaves[i].leaf == leaf && core->leaves[i].subleaf == subleaf) {
            return &core->leaves[i];
        }
    }
    return NULL;
}

Leaf core_leaf(const Core *core, uint32_t leaf, uint32_t subleaf)
{
    const Leaf *found = core_find_leaf(core, leaf, subleaf);

    return found ? *found : (Leaf){0};
}
