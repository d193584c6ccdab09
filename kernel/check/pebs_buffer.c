#include "kernel/check/pebs_buffer.h"

#include "arch/guard.h"
#include "lib/libc.h"

#define IA32_BIOS_SIGN_ID 0x8b
#define IA32_MISC_ENABLE  0x1a0
#define IA32_PEBS_ENABLE  0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA      0x600

#define LEAF_1_ECX_DTES64          BIT(2)
#define LEAF_1_EDX_DS              BIT(21)
#define MISC_ENABLE_NO_PEBS        BIT(12)
#define PERF_CAPABILITIES_ARCH_REG BIT(7)
#define PERF_CAPABILITIES_BASELINE BIT(14)
#define PERFEVTSEL_ADAPTIVE        BIT(34)
#define DATA_CFG_MEMORY            BIT(0)
#define DATA_CFG_REGISTERS         BIT(1)

#define INST_RETIRED_ANY 0x00c0

#define FORMAT_EVENTING_IP 2
#define FORMAT_COUNTERS    3
#define FORMAT_BASIC_GROUP 4
#define FORMAT_32_RESETS   5
#define LAST_FORMAT        6
#define CLASSIC_COUNTERS   4

/* In words. */
#define BASIC_GROUP    4
#define MEMORY_GROUP   4
#define REGISTER_GROUP 18
static const uint8_t classic_sizes[FORMAT_BASIC_GROUP] = {18, 22, 24, 25};

static const struct {
    uint8_t classic_word, adaptive_word;
    uint8_t group, group_size; /* in MSR_PEBS_DATA_CFG, unless the basic group has it */
} fields[PEBS_FIELDS] = {
    [PEBS_EVENTING_IP] = {22, 1},
    [PEBS_COUNTERS] = {18, 2},
    [PEBS_DATA_ADDRESS] = {19, BASIC_GROUP, DATA_CFG_MEMORY, MEMORY_GROUP},
    [PEBS_R8] = {10, BASIC_GROUP + 10, DATA_CFG_REGISTERS, REGISTER_GROUP},
};

/* Linux has seen Core 2 hang with a buffer of more than a page. */
#define BUFFER_SIZE 4096
#define UNWRITTEN   0xa5

/* One CPU is checked at a time. */
static _Alignas(BUFFER_SIZE) uint64_t buffer[BUFFER_SIZE / sizeof(uint64_t)];
static _Alignas(512) struct {
    uint64_t branch_trace[4];
    uint64_t base, index, maximum, threshold;
    uint64_t resets[32 + 16];
} area;
static uint64_t saved_area, saved_data_config, record_words;
static unsigned record_format;
static bool is_adaptive;

/* Linux turns PEBS off on Merom (errata AJ67 to AJ69), and on Sandy Bridge's first microcode. */
static bool has_erratum(const struct tested_pmu *pmu)
{
    static const struct {
        uint8_t model, stepping;
        uint32_t mended_in;
    } microcodes[] = {{0x2a, 7, 0x28}, {0x2d, 6, 0x618}, {0x2d, 7, 0x70c}};
    const unsigned merom = 0x0f;

    for (unsigned i = 0; i < COUNT_OF(microcodes); i++) {
        uint64_t signature = 0;

        if (pmu->model != microcodes[i].model || (cpuid(1, 0).eax & 0xf) != microcodes[i].stepping)
            continue;
        msr_try_write(IA32_BIOS_SIGN_ID, 0);
        cpuid(1, 0);
        msr_try_read(IA32_BIOS_SIGN_ID, &signature);
        return signature >> 32 < microcodes[i].mended_in;
    }
    return pmu->model == merom;
}

static bool is_advertised(const struct tested_pmu *pmu)
{
    struct cpuid features = cpuid(1, 0);
    uint64_t misc_enable;

    return tested_pmu_has(pmu, HAS_INTEL | HAS_GLOBAL) && features.edx & LEAF_1_EDX_DS &&
           features.ecx & LEAF_1_ECX_DTES64 && msr_try_read(IA32_MISC_ENABLE, &misc_enable) &&
           !(misc_enable & MISC_ENABLE_NO_PEBS);
}

static const char *open(const struct tested_pmu *pmu)
{
    record_format = pmu->capabilities >> 8 & 0xf;
    is_adaptive =
        record_format >= FORMAT_BASIC_GROUP && pmu->capabilities & PERF_CAPABILITIES_BASELINE;
    if (!is_advertised(pmu))
        return "Intel's PEBS";
    if (record_format > LAST_FORMAT || !pebs_event(pmu))
        return "a PEBS record format and an event that are known for this CPU";
    if (pmu->family == 6 && has_erratum(pmu))
        return "a CPU or microcode without the errata that spoil PEBS";
    if (rdmsr(IA32_PEBS_ENABLE))
        return "PEBS, which was already in use";
    saved_area = rdmsr(IA32_DS_AREA);
    saved_data_config = is_adaptive ? rdmsr(MSR_PEBS_DATA_CFG) : 0;
    return NULL;
}

static void close(const struct tested_pmu *pmu)
{
    tested_pmu_reset(pmu);
    msr_try_write(IA32_PEBS_ENABLE, 0);
    msr_try_write(IA32_DS_AREA, saved_area);
    if (is_adaptive)
        msr_try_write(MSR_PEBS_DATA_CFG, saved_data_config);
    msr_try_write(pmu->status_clear_msr, PEBS_STATUS_BUFFER);
}

const struct facility pebs_facility = {open, close};

bool pebs_has_field(const struct tested_pmu *pmu, enum pebs_field field)
{
    if (record_format >= FORMAT_BASIC_GROUP)
        return is_adaptive || !fields[field].group;
    if (field == PEBS_R8)
        return pmu->capabilities & PERF_CAPABILITIES_ARCH_REG;
    /* Silvermont has Haswell's format, but no address in it. */
    if (field == PEBS_COUNTERS || (field == PEBS_DATA_ADDRESS && tested_pmu_has(pmu, IS_ATOM)))
        return record_format >= FORMAT_COUNTERS;
    return record_format >= FORMAT_EVENTING_IP;
}

bool pebs_works_on(const struct pmc *pmc)
{
    if (pmc->fixed)
        return is_adaptive;
    if (record_format >= FORMAT_BASIC_GROUP)
        return true;
    if (record_format == 0 || tested_pmu_has(pmc->pmu, IS_ATOM))
        return pmc->index == 0;
    return pmc->index < CLASSIC_COUNTERS;
}

uint64_t pebs_event(const struct tested_pmu *pmu)
{
    if (record_format == 0)
        return pmu->codes[EVENT_INSTRUCTIONS];
    return pmu->codes[record_format >= FORMAT_BASIC_GROUP ? EVENT_BRANCHES : EVENT_CONDITIONAL];
}

uint64_t pebs_record_size(void)
{
    return record_words * sizeof(uint64_t);
}

/* Writing both also marks their pages accessed and dirty, as the manual demands. */
static void prepare_memory(const struct pmc *pmc, struct pebs_run run)
{
    unsigned first_fixed_reset = record_format >= FORMAT_32_RESETS ? 32 : 8;
    uint64_t size = pebs_record_size();

    memset(buffer, UNWRITTEN, sizeof(buffer));
    memset(&area, 0, sizeof(area));
    area.base = area.index = (uint64_t)buffer;
    area.maximum = area.base + size * (run.room ? run.room : sizeof(buffer) / size - 1);
    area.threshold = run.threshold ? area.base + size * run.threshold : area.maximum + size;
    area.resets[pmc->index + (pmc->fixed ? first_fixed_reset : 0)] = -PMC_PERIOD & pmc_mask(pmc);
}

uint64_t pebs_run(const struct pmc *pmc, struct pebs_run run)
{
    uint64_t event = run.event ? run.event : pebs_event(pmc->pmu);
    uint64_t group = is_adaptive ? fields[run.field].group : 0;
    uint64_t events = run.periods * PMC_PERIOD + PMC_PERIOD / 2;
    bool counts_instructions = pmc->fixed || event == INST_RETIRED_ANY;

    record_words = record_format < FORMAT_BASIC_GROUP
                       ? classic_sizes[record_format]
                       : BASIC_GROUP + (group ? fields[run.field].group_size : 0);
    prepare_memory(pmc, run);
    wrmsr(pmc->pmu->status_clear_msr, PEBS_STATUS_BUFFER);
    wrmsr(IA32_DS_AREA, (uint64_t)&area);
    if (is_adaptive)
        wrmsr(MSR_PEBS_DATA_CFG, group);
    pmc_load(pmc, -PMC_PERIOD);

    /* IA32_PEBS_ENABLE may change only while the counter is stopped. */
    wrmsr(IA32_PEBS_ENABLE, run.stays_disabled ? 0 : pmc->bit);
    pmc_start(pmc, event | PERFEVTSEL_BOTH_RINGS | (group ? PERFEVTSEL_ADAPTIVE : 0));
    work_load(counts_instructions ? events / WORK_LOAD_INSTRUCTIONS : events);
    pmc_stop(pmc);
    wrmsr(IA32_PEBS_ENABLE, 0);
    return area.index - area.base;
}

uint64_t pebs_records_with(enum pebs_field field, uint64_t value)
{
    uint64_t words = min_u64(area.index - area.base, sizeof(buffer)) / sizeof(uint64_t), found = 0;
    uint64_t wanted_bits = field == PEBS_COUNTERS ? value : UINT64_MAX;
    unsigned place = record_format >= FORMAT_BASIC_GROUP ? fields[field].adaptive_word
                                                         : fields[field].classic_word;

    for (uint64_t start = 0; start + record_words <= words; start += record_words)
        found += (buffer[start + place] & wanted_bits) == value;
    return found;
}

uint64_t pebs_bytes_changed_after(unsigned records)
{
    uint64_t changed = 0;

    for (uint64_t i = records * pebs_record_size(); i < sizeof(buffer); i++)
        changed += ((const uint8_t *)buffer)[i] != UNWRITTEN;
    return changed;
}
