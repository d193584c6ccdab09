/* The CPUID side of the mock. */
#include "tests/unit/pmu/mock.h"
#include "tests/unit/pmu/mock_registers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pmu_cpuid *mock_leaf(struct mock *mock, uint32_t leaf, uint32_t subleaf)
{
    for (size_t i = 0; i < mock->leaf_count; i++)
        if (mock->leaves[i].leaf == leaf && mock->leaves[i].subleaf == subleaf)
            return &mock->leaves[i].value;
    assert_true(mock->leaf_count < sizeof mock->leaves / sizeof mock->leaves[0]);
    mock->leaves[mock->leaf_count] = (struct mock_leaf){leaf, subleaf, {0}};
    return &mock->leaves[mock->leaf_count++].value;
}

static void cpuid(void *context, uint32_t leaf, uint32_t subleaf, struct pmu_cpuid *out)
{
    *out = *mock_leaf(context, leaf, subleaf);
}

void mock_vendor(struct mock *mock, const char *vendor)
{
    struct pmu_cpuid *leaf = mock_leaf(mock, 0, 0);
    memcpy(&leaf->ebx, vendor, 4);
    memcpy(&leaf->edx, vendor + 4, 4);
    memcpy(&leaf->ecx, vendor + 8, 4);
}

void mock_hypervisor(struct mock *mock)
{
    mock_leaf(mock, 1, 0)->ecx |= 1u << 31;
}

static struct mock *fresh(void)
{
    static struct mock mock;

    memset(&mock, 0, sizeof mock);
    mock_attach_registers(&mock);
    mock.ops.cpuid = cpuid;
    mock.masked = true;
    return &mock;
}

static struct mock *with_counters(const char *vendor, uint32_t signature, unsigned general)
{
    struct mock *mock = fresh();

    mock_vendor(mock, vendor);
    mock_leaf(mock, 0, 0)->eax = 0x23;
    mock_leaf(mock, 0x80000000, 0)->eax = 0x80000022;
    *mock_leaf(mock, 1, 0) = (struct pmu_cpuid){.eax = signature, .edx = 1u << 26};
    mock->slots = mock->is.control = (1u << general) - 1;
    mock->width = 48;
    return mock;
}

struct mock *mock_intel(uint32_t signature, unsigned version, unsigned general, unsigned fixed)
{
    struct mock *mock = with_counters("GenuineIntel", signature, general);

    mock->slots |= ((1u << fixed) - 1) << 16;
    mock->width = general == 2 ? 40 : 48;
    mock->global = version >= 2;
    mock->v6 = version >= 6;
    *mock_leaf(mock, 0xa, 0) = (struct pmu_cpuid){
        .eax = 7u << 24 | mock->width << 16 | general << 8 | version,
        .edx = fixed ? mock->width << 5 | fixed : 0,
    };
    *mock_msr(mock, 0x1d9) = 0;
    if (version >= 4) {
        mock_leaf(mock, 1, 0)->ecx |= 1u << 15;
        *mock_msr(mock, 0x345) = 1u << 13 | 1u << 12;
    }
    return mock;
}

struct mock *mock_skylake(void)
{
    return mock_intel(SKYLAKE, 4, 4, 3);
}

struct mock *mock_lunar_lake(bool p_core)
{
    struct mock *mock = mock_intel(LUNAR_LAKE, 6, 8, 3);
    uint32_t general = p_core ? 0x3ff : 0xff;
    uint32_t fixed = p_core ? 0xf : 0x77;

    *mock_leaf(mock, 7, 0) = (struct pmu_cpuid){.eax = 2, .edx = 1u << 15};
    mock_leaf(mock, 7, 1)->eax = 1u << 8;
    mock_leaf(mock, 0x1a, 0)->eax = p_core ? 0x40000003 : 0x20000003;
    *mock_leaf(mock, 0x23, 0) = (struct pmu_cpuid){.eax = 3, .ebx = 3};
    *mock_leaf(mock, 0x23, 1) = (struct pmu_cpuid){.eax = general, .ebx = fixed};
    mock->slots = general | fixed << 16;
    return mock;
}

struct mock *mock_amd(uint32_t signature, unsigned general, bool v2)
{
    struct mock *mock = with_counters("AuthenticAMD", signature, general);

    mock->amd = true;
    mock->interleaved = general > 4;
    mock->global = v2;
    mock_leaf(mock, 0x80000001, 0)->ecx = mock->interleaved << 23;
    *mock_leaf(mock, 0x80000022, 0) = (struct pmu_cpuid){.eax = v2, .ebx = v2 ? general : 0};
    return mock;
}

struct mock *mock_another_cpu(struct mock *copy, const struct mock *model, unsigned apic_id)
{
    *copy = *model;
    copy->ops.context = copy;
    mock_leaf(copy, 1, 0)->ebx = apic_id << 24;
    return copy;
}

struct mock *mock_from_dump(const char *name)
{
    struct mock *mock = fresh();
    char line[512];

    snprintf(line, sizeof line, "%s/cpuid/%s.txt", getenv("BAREPERF_TEST_DATA"), name);
    FILE *file = fopen(line, "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        uint32_t leaf, subleaf;
        struct pmu_cpuid r;
        if (sscanf(line, " %x %x: eax=%x ebx=%x ecx=%x edx=%x", &leaf, &subleaf, &r.eax, &r.ebx,
                   &r.ecx, &r.edx) == 6)
            *mock_leaf(mock, leaf, subleaf) = r;
    }
    fclose(file);
    return mock;
}

enum pmu_result mock_probe(struct mock *mock, unsigned flags)
{
    mock->ambient = 4000;
    enum pmu_result result = pmu_probe(&mock->pmu, &mock->ops, flags);
    mock->ambient = 0;
    mock->faults = 0;
    return result;
}

struct pmu *mock_ready(struct mock *mock)
{
    assert_int_equal(mock_probe(mock, 0), PMU_OK);
    return &mock->pmu;
}

bool mock_found(const struct mock *mock, const char *text)
{
    char finding[PMU_FINDING_SIZE];

    for (unsigned i = 0; pmu_finding(&mock->pmu, i, finding); i++)
        if (strstr(finding, text))
            return true;
    return false;
}
