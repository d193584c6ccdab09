#include "internal/cores.h"
#include "internal/support.h"

enum {
    MID = PMU_QUIRK_UNMASK_MID,
    LATE = PMU_QUIRK_UNMASK_LATE,
};

static const struct {
    char name[16];
    uint16_t quirks;
} cores[PMU_CORES] = {
    [PMU_CORE_UNKNOWN] = {"unknown core", 0},
    [PMU_CORE_YONAH] = {"Yonah", 0},
    [PMU_CORE_CORE2] = {"Core 2", 0},
    [PMU_CORE_NEHALEM] = {"Nehalem", PMU_QUIRK_FLUSH_COUNTERS},
    [PMU_CORE_WESTMERE] = {"Westmere", PMU_QUIRK_FLUSH_COUNTERS},
    [PMU_CORE_SANDY_BRIDGE] = {"Sandy Bridge", 0},
    [PMU_CORE_IVY_BRIDGE] = {"Ivy Bridge", 0},
    [PMU_CORE_HASWELL] = {"Haswell", LATE},
    [PMU_CORE_BROADWELL] = {"Broadwell", LATE | PMU_QUIRK_UPPER_NEED_OS},
    [PMU_CORE_SKYLAKE] = {"Skylake", LATE},
    [PMU_CORE_ICE_LAKE] = {"Ice Lake", LATE},
    [PMU_CORE_GOLDEN_COVE] = {"Golden Cove", LATE},
    [PMU_CORE_REDWOOD_COVE] = {"Redwood Cove", LATE},
    [PMU_CORE_LION_COVE] = {"Lion Cove", LATE},
    [PMU_CORE_COUGAR_COVE] = {"Cougar Cove", LATE},
    [PMU_CORE_PANTHER_COVE] = {"Panther Cove", LATE},
    [PMU_CORE_COYOTE_COVE] = {"Coyote Cove", LATE},
    [PMU_CORE_BONNELL] = {"Bonnell", 0},
    [PMU_CORE_SILVERMONT] = {"Silvermont", 0},
    [PMU_CORE_KNIGHTS_LANDING] = {"Knights Landing", 0},
    [PMU_CORE_GOLDMONT] = {"Goldmont", 0},
    [PMU_CORE_GOLDMONT_PLUS] = {"Goldmont Plus", 0},
    [PMU_CORE_TREMONT] = {"Tremont", LATE},
    [PMU_CORE_GRACEMONT] = {"Gracemont", MID},
    [PMU_CORE_CRESTMONT] = {"Crestmont", MID},
    [PMU_CORE_SKYMONT] = {"Skymont", MID},
    [PMU_CORE_DARKMONT] = {"Darkmont", MID},
    [PMU_CORE_ARCTIC_WOLF] = {"Arctic Wolf", MID},
    [PMU_CORE_K7] = {"K7", 0},
    [PMU_CORE_K8] = {"K8", 0},
    [PMU_CORE_K10] = {"K10", 0},
    [PMU_CORE_BOBCAT] = {"Bobcat", 0},
    [PMU_CORE_BULLDOZER] = {"Bulldozer", 0},
    [PMU_CORE_JAGUAR] = {"Jaguar", 0},
    [PMU_CORE_ZEN1] = {"Zen 1", PMU_QUIRK_OVERCOUNTS | PMU_QUIRK_SAMPLE_ALONE},
    [PMU_CORE_ZEN2] = {"Zen 2", PMU_QUIRK_OVERCOUNTS},
    [PMU_CORE_ZEN3] = {"Zen 3", 0},
    [PMU_CORE_ZEN4] = {"Zen 4", 0},
    [PMU_CORE_ZEN5] = {"Zen 5", 0},
    [PMU_CORE_ZEN6] = {"Zen 6", 0},
    [PMU_CORE_ZHAOXIN_UNKNOWN] = {"unknown core", 0},
    [PMU_CORE_ZXC] = {"ZXC", PMU_QUIRK_ACK_ENABLED},
    [PMU_CORE_ZXD] = {"ZXD", 0},
    [PMU_CORE_ZXE] = {"ZXE", 0},
    [PMU_CORE_YONGFENG] = {"Yongfeng", 0},
};

/* Intel's family 6, by model. A hybrid part is listed under its P-core. */
static const struct {
    uint8_t core;
    uint8_t models[9];
} intel_models[] = {
    {PMU_CORE_YONAH, {0x0e}},
    {PMU_CORE_CORE2, {0x0f, 0x16, 0x17, 0x1d}},
    {PMU_CORE_NEHALEM, {0x1a, 0x1e, 0x1f, 0x2e}},
    {PMU_CORE_WESTMERE, {0x25, 0x2c, 0x2f}},
    {PMU_CORE_SANDY_BRIDGE, {0x2a, 0x2d}},
    {PMU_CORE_IVY_BRIDGE, {0x3a, 0x3e}},
    {PMU_CORE_HASWELL, {0x3c, 0x3f, 0x45, 0x46}},
    {PMU_CORE_BROADWELL, {0x3d, 0x47, 0x4f, 0x56}},
    {PMU_CORE_SKYLAKE, {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
    {PMU_CORE_ICE_LAKE, {0x6a, 0x6c, 0x7d, 0x7e, 0x8a, 0x8c, 0x8d, 0x9d, 0xa7}},
    {PMU_CORE_GOLDEN_COVE, {0x8f, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xcf, 0xd7}},
    {PMU_CORE_REDWOOD_COVE, {0xaa, 0xac, 0xad, 0xae, 0xb5}},
    {PMU_CORE_LION_COVE, {0xbd, 0xc5, 0xc6}},
    {PMU_CORE_COUGAR_COVE, {0xcc, 0xd5, 0xe5}},
    {PMU_CORE_BONNELL, {0x1c, 0x26, 0x27, 0x35, 0x36}},
    {PMU_CORE_SILVERMONT, {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75}},
    {PMU_CORE_KNIGHTS_LANDING, {0x57, 0x85}},
    {PMU_CORE_GOLDMONT, {0x5c, 0x5f}},
    {PMU_CORE_GOLDMONT_PLUS, {0x7a}},
    {PMU_CORE_TREMONT, {0x86, 0x96, 0x9c}},
    {PMU_CORE_GRACEMONT, {0xbe}},
    {PMU_CORE_CRESTMONT, {0xaf, 0xb6}},
    {PMU_CORE_DARKMONT, {0xdd}},
};

/* The E-core of a hybrid part, by the low bits of leaf 0x1A. */
static const uint8_t e_cores[] = {PMU_CORE_TREMONT, PMU_CORE_GRACEMONT, PMU_CORE_CRESTMONT,
                                  PMU_CORE_SKYMONT, PMU_CORE_DARKMONT,  PMU_CORE_ARCTIC_WOLF};

/* These Atoms also count far transfers, IRET, and VM entries and exits as retired work. */
static const uint8_t overcounting_models[] = {0x4d, 0x5f, 0x86, 0xaf, 0xdd};

static const uint8_t alder_lake_models[] = {0x97, 0x9a, 0xb7, 0xba, 0xbf};

/* The other vendors, and Intel's later families, by signature. The first match wins. Guests can
 * have any family. */
#define SIGNATURE(family, model, stepping) ((family) << 12 | (model) << 4 | (stepping))
#define MODELS(family, first, last)        SIGNATURE(family, first, 0), SIGNATURE(family, last, 0xf)
#define LAST_FAMILY                        0x10e
#define FAMILIES(first, last)              SIGNATURE(first, 0, 0), SIGNATURE(last, 0xff, 0xf)

static const struct {
    uint8_t vendor, core;
    uint32_t first, last;
} signatures[] = {
    {PMU_VENDOR_INTEL, PMU_CORE_COYOTE_COVE, MODELS(18, 0x01, 0x03)},
    {PMU_VENDOR_INTEL, PMU_CORE_PANTHER_COVE, MODELS(19, 0x01, 0x01)},
    {PMU_VENDOR_AMD, PMU_CORE_K7, FAMILIES(0x06, 0x0e)},
    {PMU_VENDOR_AMD, PMU_CORE_K8, FAMILIES(0x0f, 0x0f)},
    {PMU_VENDOR_AMD, PMU_CORE_K8, FAMILIES(0x11, 0x11)},
    {PMU_VENDOR_AMD, PMU_CORE_K10, FAMILIES(0x10, 0x13)},
    {PMU_VENDOR_AMD, PMU_CORE_BOBCAT, FAMILIES(0x14, 0x14)},
    {PMU_VENDOR_AMD, PMU_CORE_BULLDOZER, FAMILIES(0x15, 0x15)},
    {PMU_VENDOR_AMD, PMU_CORE_JAGUAR, FAMILIES(0x16, 0x16)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN1, MODELS(0x17, 0x00, 0x2f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN1, MODELS(0x17, 0x50, 0x5f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN2, FAMILIES(0x17, 0x18)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN3, MODELS(0x19, 0x00, 0x0f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN3, MODELS(0x19, 0x20, 0x5f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN4, FAMILIES(0x19, 0x19)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN6, MODELS(0x1a, 0x50, 0x5f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN5, MODELS(0x1a, 0x00, 0x7f)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN5, MODELS(0x1a, 0xd0, 0xd7)},
    {PMU_VENDOR_AMD, PMU_CORE_ZEN6, FAMILIES(0x1a, LAST_FAMILY)},
    {PMU_VENDOR_HYGON, PMU_CORE_ZEN1, FAMILIES(0, LAST_FAMILY)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_ZXC, SIGNATURE(6, 0x0f, 0xe), SIGNATURE(6, 0x0f, 0xf)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_ZXC, MODELS(6, 0x19, 0x19)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_ZXD, MODELS(7, 0x1b, 0x1b)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_ZXE, MODELS(7, 0x3b, 0x3b)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_YONGFENG, MODELS(7, 0x5b, 0x5b)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_YONGFENG, MODELS(7, 0x6b, 0x6b)},
    {PMU_VENDOR_ZHAOXIN, PMU_CORE_ZHAOXIN_UNKNOWN, FAMILIES(0, LAST_FAMILY)},
};

static unsigned rank_of(enum pmu_core core)
{
    static const uint8_t comes_after[PMU_CORES] = {
        [PMU_CORE_COUGAR_COVE] = PMU_CORE_LION_COVE, [PMU_CORE_PANTHER_COVE] = PMU_CORE_LION_COVE,
        [PMU_CORE_COYOTE_COVE] = PMU_CORE_LION_COVE, [PMU_CORE_DARKMONT] = PMU_CORE_SKYMONT,
        [PMU_CORE_ARCTIC_WOLF] = PMU_CORE_SKYMONT,   [PMU_CORE_ZEN6] = PMU_CORE_ZEN5};

    return (comes_after[core] ? comes_after[core] : (unsigned)core) * PMU_CORES + core;
}

bool pmu_core_is_between(enum pmu_core core, enum pmu_core first, enum pmu_core last)
{
    return rank_of(core) >= rank_of(first) && rank_of(core) <= rank_of(last);
}

static bool is_intel_model(const struct pmu_caps *caps, const uint8_t *models, size_t count)
{
    if (caps->vendor != PMU_VENDOR_INTEL || caps->family != 6)
        return false;
    for (size_t i = 0; i < count && models[i]; i++)
        if (models[i] == caps->model)
            return true;
    return false;
}

static enum pmu_core core_by_signature(const struct pmu_caps *caps)
{
    uint32_t signature = SIGNATURE(caps->family, caps->model, caps->stepping);

    for (size_t i = 0; i < PMU_LENGTH(intel_models); i++)
        if (is_intel_model(caps, intel_models[i].models, sizeof intel_models[i].models))
            return intel_models[i].core;
    for (size_t i = 0; i < PMU_LENGTH(signatures); i++)
        if (signatures[i].vendor == caps->vendor && signature >= signatures[i].first &&
            signature <= signatures[i].last)
            return signatures[i].core;
    return PMU_CORE_UNKNOWN;
}

void pmu_find_core(struct pmu_caps *caps, uint32_t native_model)
{
    uint32_t generation = native_model & 0xffffff;

    caps->core = core_by_signature(caps);
    if (native_model >> 24 == PMU_CORE_TYPE_ATOM && PMU_IS_AMONG(caps, YONAH, COYOTE_COVE))
        caps->core = generation < PMU_LENGTH(e_cores) ? e_cores[generation] : PMU_CORE_UNKNOWN;
    caps->core_name = cores[caps->core].name;
    caps->quirks = cores[caps->core].quirks;
    if (is_intel_model(caps, overcounting_models, sizeof overcounting_models))
        caps->quirks |= PMU_QUIRK_OVERCOUNTS;
}

bool pmu_is_alder_lake_p_core(const struct pmu_caps *caps)
{
    return caps->core_type == PMU_CORE_TYPE_CORE &&
           is_intel_model(caps, alder_lake_models, sizeof alder_lake_models);
}
