/* Every name of every core model that libpfm4 knows, against libpfm4's own encoding. */
#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>
#include <perfmon/pfmlib.h>

#include "cpus.h"

#define CORRECTIONS  "scripts/event_tables/corrections.txt"
#define CONTROL_BITS UINT64_C(0x530000)

enum {
    MOST_CORRECTIONS = 100,
    MOST_MASKS = 512,
    TEXT_SIZE = 512,
    BLENDS_PER_EVENT = 24,
};

static const struct model {
    const char *name;
    struct signature cpu;
} models[] = {
    {"core", CORE2_CPU},
    {"atom", INTEL_CPU(0x1c)},
    {"nhm", INTEL_CPU(0x1a)},
    {"nhm_ex", INTEL_CPU(0x2e)},
    {"wsm", INTEL_CPU(0x25)},
    {"wsm_dp", INTEL_CPU(0x2c)},
    {"snb", INTEL_CPU(0x2a)},
    {"snb_ep", INTEL_CPU(0x2d)},
    {"ivb", INTEL_CPU(0x3a)},
    {"ivb_ep", INTEL_CPU(0x3e)},
    {"hsw", INTEL_CPU(0x3c)},
    {"hsw_ep", INTEL_CPU(0x3f)},
    {"bdw", INTEL_CPU(0x3d)},
    {"bdw_ep", INTEL_CPU(0x4f)},
    {"skl", SKYLAKE_CPU},
    {"skx", INTEL_CPU(0x55, 4)},
    {"clx", INTEL_CPU(0x55, 7)},
    {"icl", ICE_LAKE_CPU},
    {"icx", INTEL_CPU(0x6a)},
    {"spr", INTEL_CPU(0x8f)},
    {"emr", INTEL_CPU(0xcf)},
    {"gnr", INTEL_CPU(0xad)},
    {"adl_glc", ALDER_LAKE_P},
    {"adl_grt", ALDER_LAKE_E},
    {"slm", INTEL_CPU(0x37)},
    {"glm", INTEL_CPU(0x5c)},
    {"tmt", INTEL_CPU(0x86)},
    {"knl", INTEL_CPU(0x57)},
    {"knm", INTEL_CPU(0x85)},
    {"amd64_k7", K7_CPU},
    {"amd64_k8_revb", AMD_CPU(0x0f, 0x05, 1)},
    {"amd64_k8_revc", AMD_CPU(0x0f, 0x05, 8)},
    {"amd64_k8_revd", AMD_CPU(0x0f, 0x1f)},
    {"amd64_k8_reve", AMD_CPU(0x0f, 0x21)},
    {"amd64_k8_revf", AMD_CPU(0x0f, 0x41)},
    {"amd64_k8_revg", K8_CPU},
    {"amd64_fam10h_barcelona", AMD_CPU(0x10, 0x02)},
    {"amd64_fam10h_shanghai", AMD_CPU(0x10, 0x04)},
    {"amd64_fam10h_istanbul", AMD_CPU(0x10, 0x08)},
    {"amd64_fam11h_turion", AMD_CPU(0x11, 0x03)},
    {"amd64_fam12h_llano", AMD_CPU(0x12, 0x01)},
    {"amd64_fam14h_bobcat", AMD_CPU(0x14, 0x01)},
    {"amd64_fam15h_interlagos", AMD_CPU(0x15, 0x01)},
    {"amd64_fam16h", AMD_CPU(0x16, 0x00)},
    {"amd64_fam17h_zen1", AMD_CPU(0x17, 0x01)},
    {"amd64_fam17h_zen2", ZEN2_CPU},
    {"amd64_fam19h_zen3", AMD_CPU(0x19, 0x01)},
    {"amd64_fam19h_zen4", ZEN4_CPU},
    {"amd64_fam1ah_zen5", AMD_CPU(0x1a, 0x02)},
};

/* The names whose codes are corrected. tests/events/ checks Ice Lake's and Alder Lake's. */
static struct {
    char name[TEXT_SIZE];
    uint64_t select, extra;
} corrections[MOST_CORRECTIONS];
static size_t correction_count;

static void read_corrections(void)
{
    char line[TEXT_SIZE];
    FILE *file = fopen(CORRECTIONS, "r");

    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        char *names = strtok(line, " "), *name = strtok(NULL, " "), *codes = strtok(NULL, "");

        for (char *model = strtok(names, ","); *line != '#' && model; model = strtok(NULL, ",")) {
            char *extra;

            assert_true(correction_count < MOST_CORRECTIONS);
            snprintf(corrections[correction_count].name, TEXT_SIZE, "%s::%s", model, name);
            corrections[correction_count].select = strtoull(codes, &extra, 16);
            corrections[correction_count++].extra = strtoull(extra, NULL, 16);
        }
    }
    fclose(file);
}

struct tally {
    unsigned names, blends, refused_blends, extra_blends, uncountable, wrong;
};

struct answer {
    bool valid;
    uint64_t select, extra;
};

static struct answer libpfm_answer(const char *text)
{
    uint64_t codes[4] = {0};
    pfm_pmu_encode_arg_t argument = {.codes = codes, .count = 4, .size = sizeof argument};

    for (size_t i = 0; i < correction_count; i++)
        if (strcmp(corrections[i].name, text) == 0)
            return (struct answer){true, corrections[i].select, corrections[i].extra};
    if (pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument))
        return (struct answer){0};
    /* Skylake's "any response" bit would override the supplier that was asked for. */
    if (strstr(text, "skl::OFFCORE_RESPONSE") && codes[1] & 0x7ffe0000)
        codes[1] &= ~UINT64_C(0x10000);
    return (struct answer){true, codes[0] & ~CONTROL_BITS, argument.count > 1 ? codes[1] : 0};
}

static struct answer our_answer(const struct pmu_caps *caps, const char *text, struct tally *tally)
{
    struct pmu_event event;
    struct pmu_event_label label;
    struct pmu_parse_error error;
    size_t count = 0;

    if (!pmu_parse_events(caps, &pmu_vendor_tables, text, PMU_RING_ALL, &event, &label, &count, 1,
                          &error))
        return (struct answer){0};
    /* Load latency is refused, and its threshold is then not kept. */
    if (event.status != PMU_COUNTED && strstr(event.note, "only with PEBS") &&
        (strstr(text, "LATENCY") || strstr(text, "MEM_TRANS_RETIRED")))
        return (struct answer){true, event.select, libpfm_answer(text).extra};
    /* Event 0 with a unit mask from 0x80 is Linux's name for a field of the metrics register. */
    if (event.status != PMU_COUNTED && (event.select & 0x80ff) != 0x8000) {
        print_error("%s: %s\n", text, event.note);
        tally->uncountable++;
    }
    return (struct answer){true, event.select, event.extra_value};
}

/*
 * A name must agree. A blend of unit masks may be refused, but never be wrong. libpfm4 refuses
 * three aliases of one mask where it takes any two; those may be accepted.
 */
static void compare(const struct pmu_caps *caps, const char *text, unsigned masks,
                    struct tally *tally)
{
    struct answer theirs = libpfm_answer(text), ours = our_answer(caps, text, tally);

    *(masks > 1 ? &tally->blends : &tally->names) += theirs.valid;
    if (masks > 1 && theirs.valid && !ours.valid) {
        tally->refused_blends++;
    } else if (masks > 2 && !theirs.valid && ours.valid) {
        tally->extra_blends++;
    } else if (theirs.valid != ours.valid || theirs.select != ours.select ||
               theirs.extra != ours.extra) {
        print_error("%s: libpfm4 %d %#lx %#lx, ours %d %#lx %#lx\n", text, theirs.valid,
                    theirs.select, theirs.extra, ours.valid, ours.select, ours.extra);
        tally->wrong++;
    }
}

static void compare_event(const struct model *model, int index, struct tally *tally)
{
    struct pmu_caps caps = caps_of(model->cpu);
    pfm_event_info_t event = {.size = sizeof event};
    const char *masks[MOST_MASKS];
    char text[TEXT_SIZE];
    unsigned count = 0, seed = (unsigned)index;

    assert_int_equal(pfm_get_event_info(index, PFM_OS_NONE, &event), PFM_SUCCESS);
    int length = snprintf(text, sizeof text, "%s::%s", model->name, event.name);
    compare(&caps, text, 0, tally);

    for (int i = 0; i < event.nattrs && count < MOST_MASKS; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};

        assert_int_equal(pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask), PFM_SUCCESS);
        if (mask.type != PFM_ATTR_UMASK)
            continue;
        masks[count++] = mask.name;
        snprintf(text + length, sizeof text - length, ":%s", mask.name);
        compare(&caps, text, 1, tally);
    }
    /* Runs of two to four different masks, a random stride apart. */
    for (unsigned i = 0; count > 1 && i < BLENDS_PER_EVENT && i < count * count / 2; i++) {
        unsigned size = 2 + i % 3, next = rand_r(&seed) % count;
        int end = length;

        size = size < count ? size : count;
        for (unsigned part = 0; part < size; part++) {
            end += snprintf(text + end, sizeof text - end, ":%s", masks[next % count]);
            next += 1 + rand_r(&seed) % (count / size);
        }
        compare(&caps, text, size, tally);
    }
}

static const struct model *find_model(const char *name)
{
    for (size_t i = 0; i < sizeof models / sizeof *models; i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}

static void every_name_has_libpfm4s_encoding(void **state)
{
    struct tally tally = {0};
    unsigned compared = 0;

    (void)state;
    read_corrections();
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    assert_int_equal(pfm_initialize(), PFM_SUCCESS);
    for (int number = 0; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        const struct model *model = pfm_get_pmu_info(number, &pmu) ? NULL : find_model(pmu.name);

        compared += model != NULL;
        for (int index = pmu.first_event; model && index != -1; index = pfm_get_event_next(index))
            compare_event(model, index, &tally);
    }
    pfm_terminate();
    print_message("%u models, %u names, %u blends of which %u refused\n", compared, tally.names,
                  tally.blends, tally.refused_blends);
    assert_int_equal(tally.wrong, 0);
    assert_int_equal(tally.uncountable, 0);
    assert_true(compared >= 44 && tally.names > 14000);
    assert_true(tally.refused_blends * 1000 < tally.blends);
    assert_true(tally.extra_blends * 100 < tally.blends);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_name_has_libpfm4s_encoding)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
