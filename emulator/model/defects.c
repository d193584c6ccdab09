/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the CPU's `faults` property. */
#include "qemu/osdep.h"

#include "qapi/error.h"
#include "qemu/cutils.h"

#include "pmu.h"

QEMU_BUILD_BUG_ON(DEFECT_COUNT > 64);

static const char *const forms[DEFECT_COUNT] = {
#define DEFECT(constant, form, vendors, summary) form,
#include "defects.def"
#undef DEFECT
};

/* Takes the number that follows `mark`, if `*rest` starts with that. False if it is no number. */
static bool take_number(const char **rest, char mark, uint64_t *number)
{
    return **rest != mark || qemu_strtou64(*rest + 1, rest, 16, number) == 0;
}

static bool parse_one(Planted *planted, uint64_t *cpu_index, const char *word)
{
    size_t length = strcspn(word, "=@");
    const char *rest = word + length;

    for (planted->kind = 0; planted->kind < DEFECT_COUNT; planted->kind++) {
        const char *form = forms[planted->kind];

        if (strcspn(form, "=") == length && strncmp(form, word, length) == 0) {
            return take_number(&rest, '=', &planted->first) &&
                   take_number(&rest, ':', &planted->second) &&
                   take_number(&rest, '@', cpu_index) && !*rest;
        }
    }
    return false;
}

bool defects_parse(Defects *defects, const char *text, unsigned cpu_index, Error **errp)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", "+", -1);

    for (char **word = words; *word; word++) {
        Planted planted = {0};
        uint64_t meant_for = cpu_index;

        if (!parse_one(&planted, &meant_for, *word) || defects->count == MAX_PLANTED) {
            error_setg(errp, "cannot plant the fault '%s'", *word);
            return false;
        }
        if (meant_for == cpu_index) {
            defects->list[defects->count++] = planted;
            defects->kinds |= BIT_ULL(planted.kind);
        }
    }
    return true;
}

uint64_t defect_number(const Pmu *pmu, Defect kind, uint64_t otherwise)
{
    uint64_t number = otherwise;

    FOR_EACH_PLANTED (each, &pmu->defects) {
        if (each->kind == kind) {
            number = each->first;
        }
    }
    return number;
}
