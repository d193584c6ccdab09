/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Processor event-based sampling (SDM volume 3, "PEBS" and "Debug Store (DS) Mechanism"). */
#include "qemu/osdep.h"

#include "registers.h"

#define IA32_PEBS_ENABLE  0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA      0x600

#define ENABLE_LOAD_LATENCY_SHIFT 32
#define ENABLE_PRECISE_STORE      BIT_ULL(63)
#define CLASSIC_COUNTERS          0xf
#define FIRST_ADAPTIVE_FORMAT     4

#define GROUP_MEMORY       BIT(0)
#define GROUP_REGISTERS    BIT(1)
#define GROUP_XMM          BIT(2)
#define GROUP_BRANCHES     BIT(3)
#define GROUP_BRANCH_COUNT MAKE_64BIT_MASK(24, 8)
#define RECORD_SIZE_SHIFT  48

#define GENERAL_REGISTERS 16

/* The words of the debug store's management area. */
enum {
    AREA_INDEX = 5,
    AREA_MAXIMUM,
    AREA_THRESHOLD,
    AREA_RESETS,
};

typedef struct Record {
    uint64_t words[4 + 4 + 18 + 32 + 3 * MAX_BRANCH_RECORDS];
    unsigned count;
} Record;

static unsigned format_of(const Core *core)
{
    return extract32(core->capabilities, 8, 4);
}

static bool is_adaptive(const Core *core)
{
    return core->capabilities & CAPABILITY_PEBS_BASELINE;
}

bool pebs_exists(const Core *core)
{
    return !core_is_amd(core) && core_leaf(core, 1, 0).edx & CPUID_DTS;
}

/* Every counter can record every event. Goldmont Plus was the first, with the classic format. */
static bool is_extended(const Core *core)
{
    const uint32_t model_and_family = 0x0fff0ff0, goldmont_plus = 0x000706a0;

    return is_adaptive(core) || (core_leaf(core, 1, 0).eax & model_and_family) == goldmont_plus;
}

static uint64_t valid_enable(const Pmu *pmu)
{
    uint64_t counters = pmu->core->general & CLASSIC_COUNTERS;

    if (is_extended(pmu->core)) {
        return counters_present(pmu);
    }
    if (pmu->core->dialect != DIALECT_NEHALEM) {
        return 1;
    }
    return counters | counters << ENABLE_LOAD_LATENCY_SHIFT | ENABLE_PRECISE_STORE;
}

static bool is_canonical(Pmu *pmu, uint64_t address)
{
    bool has_five_levels = core_leaf(pmu->core, 7, 0).ecx & CPUID_7_0_ECX_LA57;

    return (uint64_t)sextract64(address, 0, has_five_levels ? 57 : 48) == address;
}

static Register area_register(Pmu *pmu)
{
    Register found = plain_register(&pmu->pebs.area, UINT64_MAX);

    found.accepts = is_canonical;
    return found;
}

Register pebs_register(Pmu *pmu, uint32_t address)
{
    const uint64_t groups = MAKE_64BIT_MASK(0, 4) | GROUP_BRANCH_COUNT;
    bool exists = pebs_exists(pmu->core);

    switch (address) {
    case IA32_PEBS_ENABLE:
        return only_if(exists, plain_register(&pmu->pebs.enable, valid_enable(pmu)));
    case MSR_PEBS_DATA_CFG:
        return only_if(is_adaptive(pmu->core), plain_register(&pmu->pebs.data_config, groups));
    case IA32_DS_AREA:
        return only_if(exists, area_register(pmu));
    default:
        return (Register){.kind = REGISTER_FOREIGN};
    }
}

/* Until Goldmont and Ice Lake, only events at retirement have records. */
bool pebs_records(const Pmu *pmu, const Counter *counter)
{
    unsigned code = extract64(counter->selector, 0, 8);

    if (!(pmu->pebs.enable & counter->global_bit)) {
        return false;
    }
    if (is_extended(pmu->core)) {
        return true;
    }
    bool is_goldmont = pmu->core->dialect != DIALECT_NEHALEM && format_of(pmu->core) == 3;

    return counter->global_bit & CLASSIC_COUNTERS &&
           (is_goldmont || (code >= 0xc0 && code <= 0xd4));
}

static unsigned load_cycles(Found found)
{
    const unsigned from_l1 = 5;

    return from_l1 + pipeline_latency(found);
}

uint64_t pebs_slow_loads(const Pmu *pmu, unsigned index)
{
    uint64_t needed = BIT_ULL(index), signals = 0;

    if (!is_adaptive(pmu->core)) {
        needed |= BIT_ULL(ENABLE_LOAD_LATENCY_SHIFT + index);
    }
    for (Level level = LEVEL_L1; level <= LEVEL_MEMORY; level++) {
        if (load_cycles((Found){level}) > extract64(pmu->settings[SETTING_LOAD_LATENCY], 0, 16)) {
            signals |= SIGNAL(LOAD_L1) << level;
        }
    }
    return (pmu->pebs.enable & needed) == needed ? signals : 0;
}

static void put(Record *record, uint64_t word)
{
    record->words[record->count++] = cpu_to_le64(word);
}

/* The manual has a table of encodings for each generation. The last of each row is for a line that
 * another core had changed. */
static uint64_t data_source(const Core *core, Found found)
{
    static const struct Encoding {
        uint8_t levels[LEVEL_MEMORY + 2], tlb_miss_bit;
    } since_nehalem = {{0x01, 0x03, 0x04, 0x0a, 0x07}, 4},
      lion_cove = {{0x01, 0x05, 0x08, 0x11, 0x0d}, 10},
      gracemont = {{0x01, 0x03, 0x04, 0x0a, 0x06}, 5},
      crestmont = {{0x01, 0x03, 0x04, 0x0a, 0x08}, 6};
    unsigned generation = extract32(core_leaf(core, 0x1a, 0).eax, 0, 24);
    const struct Encoding *encoding = generation >= 3 ? &lion_cove : &since_nehalem;

    if (core->dialect == DIALECT_GRACEMONT) {
        encoding = generation >= 2 ? &crestmont : &gracemont;
    }
    return encoding->levels[found.was_taken ? LEVEL_MEMORY + 1 : found.level] |
           (uint64_t)found.walked << encoding->tlb_miss_bit;
}

/* From Alder Lake on the word has the instruction's latency, and above it the cache's. */
static uint64_t latency_word(const Core *core, Found found)
{
    bool has_both = core->dialect == DIALECT_GRACEMONT || core->width >= 6;

    return load_cycles(found) | (has_both ? (uint64_t)load_cycles(found) << 32 : 0);
}

/* The address, the source and the latency. Only a load-latency event has all three. */
static void put_memory(Record *record, const Pmu *pmu, const Counter *counter)
{
    const Retired *retired = &pmu->retired;
    uint64_t signals = counter->event.signals;

    if (counter->event.is_load_latency) {
        put(record, precise_data_address(pmu, &retired->load));
        put(record, data_source(pmu->core, retired->load.found));
        put(record, latency_word(pmu->core, retired->load.found));
        return;
    }
    if (signals & SIGNALS(LOAD_L1, LOAD_WALK) && retired->load.is_made) {
        put(record, precise_data_address(pmu, &retired->load));
        put(record, 0);
    } else if (signals & SIGNALS(STORE_L1, STORE_WALK) && retired->store.is_made) {
        put(record, precise_data_address(pmu, &retired->store));
        put(record,
            extract64(counter->selector, 0, 8) == 0xd0 && pmu->core->dialect != DIALECT_GRACEMONT
                ? retired->store.found.level == LEVEL_L1
                : data_source(pmu->core, retired->store.found));
    } else {
        put(record, 0);
        put(record, 0);
    }
    put(record, 0);
}

static void put_registers(Record *record, Pmu *pmu, const uint8_t *order)
{
    CPUX86State *env = &pmu_cpu(pmu)->env;

    put(record, cpu_compute_eflags(env));
    put(record, precise_next_address(pmu));
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++) {
        put(record, env->regs[order && i < 8 ? order[i] : i]);
    }
}

static void make_classic(Record *record, Pmu *pmu, const Counter *counter, uint64_t triggered)
{
    static const uint8_t order[] = {R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP};
    unsigned format = format_of(pmu->core);

    put_registers(record, pmu, order);
    if (format >= 1) {
        put(record, format >= 3 ? triggered : pmu->global_status);
        put_memory(record, pmu, counter);
    }
    if (format >= 2) {
        put(record, pmu->retired.address);
        put(record, 0); /* about a transaction */
    }
    if (format >= 3) {
        put(record, pmu->tsc);
    }
}

static void make_adaptive(Record *record, Pmu *pmu, const Counter *counter, uint64_t triggered,
                          uint64_t groups)
{
    const CPUX86State *env = &pmu_cpu(pmu)->env;
    unsigned branches = MIN(extract64(groups, 24, 8) + 1, MAX_BRANCH_RECORDS);

    put(record, 0);
    put(record, pmu->retired.address);
    put(record, triggered);
    put(record, pmu->tsc);
    if (groups & GROUP_MEMORY) {
        put_memory(record, pmu, counter);
        put(record, 0); /* about a transaction */
    }
    if (groups & GROUP_REGISTERS) {
        put_registers(record, pmu, NULL);
    }
    for (unsigned i = 0; groups & GROUP_XMM && i < 2 * GENERAL_REGISTERS; i++) {
        put(record, env->xmm_regs[i / 2].ZMM_Q(i % 2));
    }
    for (unsigned age = 0; groups & GROUP_BRANCHES && age < branches; age++) {
        unsigned index = lbr_index(pmu, age);

        put(record, pmu->lbr.from[index]);
        put(record, pmu->lbr.to[index]);
        put(record, pmu->lbr.info[index]);
    }
    record->words[0] = cpu_to_le64(groups | record->count * sizeof(uint64_t) << RECORD_SIZE_SHIFT);
}

/* At a linear address. The manual forbids pages that would fault; here nothing is stored. */
static bool transfer(Pmu *pmu, uint64_t address, void *bytes, size_t size, bool is_write)
{
    return cpu_memory_rw_debug(CPU(pmu_cpu(pmu)), address, bytes, size, is_write) == 0;
}

static uint64_t area_word(Pmu *pmu, unsigned index)
{
    uint64_t word = 0;

    transfer(pmu, pmu->pebs.area + index * sizeof(word), &word, sizeof(word), false);
    return le64_to_cpu(word);
}

static void reload(Pmu *pmu, unsigned bit)
{
    unsigned general_resets = format_of(pmu->core) > FIRST_ADAPTIVE_FORMAT ? 32 : 8;
    unsigned place = bit < FIRST_FIXED_BIT ? bit : general_resets + bit - FIRST_FIXED_BIT;

    counter_write(counter_of_bit(pmu, bit),
                  has_defect(pmu, DEFECT_PEBS_NO_RELOAD) ? 0 : area_word(pmu, AREA_RESETS + place));
    pmu->global_status &= ~BIT_ULL(bit);
}

/* False if the buffer has no room. */
static bool store(Pmu *pmu, Record *record, uint64_t *index)
{
    size_t size = record->count * sizeof(uint64_t);
    uint64_t after = cpu_to_le64(*index + size);

    if ((*index + size > area_word(pmu, AREA_MAXIMUM) && !has_defect(pmu, DEFECT_PEBS_OVERRUNS)) ||
        !transfer(pmu, *index, record->words, size, true)) {
        return false;
    }
    *index += size;
    return transfer(pmu, pmu->pebs.area + AREA_INDEX * sizeof(after), &after, sizeof(after), true);
}

void pebs_assist(Pmu *pmu, uint64_t triggered)
{
    const Counter *first = counter_of_bit(pmu, ctz64(triggered));
    uint64_t index = area_word(pmu, AREA_INDEX), groups = 0;
    Record record = {0};

    for (uint64_t rest = triggered; rest; rest &= rest - 1) {
        Counter *counter = counter_of_bit(pmu, ctz64(rest));

        counter->is_armed = false;
        groups |= counter->selector & SELECT_ADAPTIVE ? pmu->pebs.data_config : 0;
    }
    uint64_t named = triggered << has_defect(pmu, DEFECT_PEBS_WRONG_COUNTER);

    if (format_of(pmu->core) >= FIRST_ADAPTIVE_FORMAT) {
        make_adaptive(&record, pmu, first, named, groups);
    } else {
        make_classic(&record, pmu, first, named);
    }
    if (!store(pmu, &record, &index)) {
        return;
    }
    for (uint64_t rest = triggered; rest; rest &= rest - 1) {
        reload(pmu, ctz64(rest));
    }
    if (index >= area_word(pmu, AREA_THRESHOLD) && !has_defect(pmu, DEFECT_PEBS_NO_PMI)) {
        pmu->global_status |= STATUS_BUFFER;
        pmi_request(pmu);
    }
}
