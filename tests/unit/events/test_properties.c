/* Seeded random texts, and the agreement of the list with the parser. */
#define _POSIX_C_SOURCE 200809L
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "parsing.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const struct signature cpus[] = {
    CORE2_CPU,  SKYLAKE_CPU, ICE_LAKE_CPU, ALDER_LAKE_P, ALDER_LAKE_E,
    FUTURE_CPU, K7_CPU,      K8_CPU,       ZEN2_CPU,     ZEN4_CPU,
};

static void terms_and_raw_codes_agree(void **state)
{
    unsigned seed = 1;

    (void)state;
    for (unsigned round = 0; round < 2000; round++) {
        bool amd = round & 1;
        unsigned event = 1 + rand_r(&seed) % (amd ? 0xfff : 0xff), umask = rand_r(&seed) % 256;
        unsigned cmask = rand_r(&seed) % 256, inv = rand_r(&seed) % 2, edge = rand_r(&seed) % 2;
        unsigned long code = (event & 0xff) | umask << 8 | edge << 18 | inv << 23 |
                             (unsigned long)cmask << 24 | (unsigned long)(event >> 8) << 32;
        char text[160];

        snprintf(text, sizeof text, "cpu/cmask=%u,event=%#x,%sumask=%u,edge=%u/,r%lx", cmask, event,
                 inv ? "inv," : "", umask, edge, code);
        struct parsed parsed = parse(amd ? CAPS(ZEN4_CPU) : CAPS(ICE_LAKE_CPU), text);

        assert_int_equal(parsed.count, 2);
        assert_int_equal(parsed.events[0].select, code);
        assert_int_equal(parsed.events[1].select, code);
        assert_int_equal(parsed.events[0].slots, parsed.events[1].slots);
    }
}

static void any_text_gives_sound_events_or_an_error(void **state)
{
    static const char *const pieces[] = {
        "cycles",      "cycles,",
        "LLC-loads",   "r1c4",
        "cpu/",        "cpu_atom/",
        "event=0xb7,", "umask=1",
        "name=",       "'",
        "/",           "/",
        ",",           ",",
        "{",           "}",
        ":",           "::",
        ":u",          ".",
        " ",           "=",
        "\xff",        "inv",
        "tsc",         "0x",
        "ldlat=4",     "inst_retired",
        ".any_p",      "uops_issued.any",
        ":c=1",        "k8-dc-miss",
    };
    unsigned seed = 2, accepted = 0;

    (void)state;
    for (unsigned round = 0; round < 1500; round++) {
        struct pmu_caps caps = caps_of(cpus[round % LENGTH(cpus)]);
        char text[160];
        /* Half start well, so as to get past the first name. */
        int length = snprintf(text, sizeof text, "%s", rand_r(&seed) % 2 ? "" : "r1c4");

        for (unsigned count = 1 + rand_r(&seed) % 4; count; count--)
            length += snprintf(text + length, sizeof text - length, "%s",
                               pieces[rand_r(&seed) % LENGTH(pieces)]);
        /* An exact copy, so that the sanitizer sees any read past its end. */
        char *copy = strdup(text);
        struct parsed parsed = parse(caps, copy);
        bool sound = is_sound(&parsed, &caps, copy);

        free(copy);
        if (!sound)
            fail_msg("%s", text);
        accepted += parsed.ok;
    }
    assert_true(accepted > 30);
}

struct listed {
    struct pmu_caps caps;
    char *names[2000];
    size_t count;
};

static void check_listed(void *context, const struct pmu_named_event *named)
{
    struct listed *listed = context;
    char *name = strdup(named->name);

    for (char *c = name; *c; c++)
        *c = (char)toupper(*c);
    struct parsed parsed = parse(listed->caps, name);

    assert_in_range(listed->count, 0, LENGTH(listed->names) - 1);
    for (size_t i = 0; i < listed->count; i++)
        assert_string_not_equal(listed->names[i], name);
    if (listed->count == 0)
        assert_string_equal(name, "INSTRUCTIONS");
    listed->names[listed->count++] = name;

    assert_true(parsed.ok && is_sound(&parsed, &listed->caps, name));
    assert_int_equal(parsed.events[0].select, named->event.select);
    assert_int_equal(parsed.events[0].extra_value, named->event.extra_value);
    assert_int_not_equal(named->event.status, PMU_NOT_SUPPORTED);
    assert_in_range(strlen(named->description), 0, 101);
}

static void listed_names_are_distinct_and_parse_in_any_case(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(cpus); i++) {
        struct listed listed = {.caps = caps_of(cpus[i])};

        pmu_list_events(&listed.caps, &pmu_vendor_tables, check_listed, &listed);
        assert_true(listed.count > 20);
        while (listed.count)
            free(listed.names[--listed.count]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_and_raw_codes_agree),
        cmocka_unit_test(any_text_gives_sound_events_or_an_error),
        cmocka_unit_test(listed_names_are_distinct_and_parse_in_any_case),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
