/*
 * perf's cache events, such as L1-dcache-load-misses. The codes are the ones that Linux uses, or
 * those of the vendors' event lists where Linux carries over an older core's.
 */
#include "internal/parser.h"

static const char caches[] =
    "L1-dcache|l1-d|l1d|L1-data L1-icache|l1-i|l1i|L1-instruction LLC "
    "dTLB|d-tlb|Data-TLB iTLB|i-tlb|Instruction-TLB branch|branches|bpu|btb|bpc node L2";
static const char operations[] = "-loads|-load|-read -stores|-store|-write "
                                 "-prefetches|-prefetch|-speculative-read|-speculative-load";
static const char results[] = "-refs|-reference|-ops|-access -misses|-miss";

/* An event's index is the sum of its cache, its operation and perhaps MISS. */
enum {
    L1D = 0,
    L1I = 6,
    LLC = 12,
    DTLB = 18,
    ITLB = 24,
    BRANCH = 30,
    L2 = 42,
};

enum {
    MISS = 1,
    LOAD = 0,
    STORE = 2,
    PREFETCH = 4,
    PER_CACHE = 6,
};

enum note {
    EXACT,
    WITH_STORES,
    SECOND_LEVEL,
    FROM_MEMORY
};

static const char notes[][72] = {
    [WITH_STORES] = "loads and stores together",
    [SECOND_LEVEL] = "only lookups that reach the second-level TLB",
    [FROM_MEMORY] = "demand fills of the data cache from memory or I/O, for loads and stores",
};

struct __attribute__((packed)) row {
    struct pmu_core_range cores;
    uint8_t index;
    uint64_t code;
    uint8_t note;
};

/* clang-format off */
#define ROW(first, last, event, ...) {CORES(first, last), (event), .code = __VA_ARGS__}
/* clang-format on */

/*
 * The first row that fits is used. Beside it is the code's name on one or more of its cores, from
 * Intel's lists or libpfm4, perhaps without the unit mask. Linux gives Zhaoxin's codes no names.
 */
static const struct row rows[] = {
    ROW(CORE2, CORE2, L1D + LOAD, 0x0f40),                /* l1d_cache_ld.mesi */
    ROW(NEHALEM, WESTMERE, L1D + LOAD, 0x010b),           /* mem_inst_retired.loads */
    ROW(SANDY_BRIDGE, COUGAR_COVE, L1D + LOAD, 0x81d0),   /* mem_inst_retired.all_loads */
    ROW(BONNELL, BONNELL, L1D + LOAD, 0x2140),            /* l1d_cache.ld */
    ROW(SILVERMONT, KNIGHTS_LANDING, L1D + LOAD, 0x4004), /* mem_uops_retired.all_loads */
    ROW(GOLDMONT, DARKMONT, L1D + LOAD, 0x81d0),          /* mem_uops_retired.all_loads */
    ROW(K7, ZEN4, L1D + LOAD, 0x0040, WITH_STORES),       /* data_cache_accesses */
    ROW(ZEN5, ZEN6, L1D + LOAD, 0x0729, WITH_STORES),     /* ls_dispatch */
    ROW(ZXD, ZXD, L1D + LOAD, 0x0042),
    ROW(ZXE, YONGFENG, L1D + LOAD, 0x0568),

    ROW(CORE2, CORE2, L1D + LOAD + MISS, 0x0140),                /* l1d_cache_ld.i_state */
    ROW(NEHALEM, ICE_LAKE, L1D + LOAD + MISS, 0x0151),           /* l1d.replacement */
    ROW(GOLDEN_COVE, COUGAR_COVE, L1D + LOAD + MISS, 0xe124),    /* l2_rqsts.all_demand_data_rd */
    ROW(SILVERMONT, KNIGHTS_LANDING, L1D + LOAD + MISS, 0x0104), /* mem_uop_retired.ld_dcu_miss */
    ROW(GOLDMONT, GRACEMONT, L1D + LOAD + MISS, 0x08d1),         /* mem_load_uops_retired.l1_miss */
    ROW(CRESTMONT, DARKMONT, L1D + LOAD + MISS, 0x40d1),         /* mem_load_uops_retired.l1_miss */
    ROW(BULLDOZER, BULLDOZER, L1D + LOAD + MISS, 0x0141, WITH_STORES), /* data_cache_misses */
    ROW(K7, JAGUAR, L1D + LOAD + MISS, 0x0041, WITH_STORES),           /* data_cache_misses */
    ROW(ZEN1, ZEN6, L1D + LOAD + MISS, 0xc860, WITH_STORES),           /* requests_to_l2_group1 */
    ROW(ZXD, ZXD, L1D + LOAD + MISS, 0x0538),
    ROW(ZXE, YONGFENG, L1D + LOAD + MISS, 0x054b),

    ROW(CORE2, CORE2, L1D + STORE, 0x0f41),                /* l1d_cache_st.mesi */
    ROW(NEHALEM, WESTMERE, L1D + STORE, 0x020b),           /* mem_inst_retired.stores */
    ROW(SANDY_BRIDGE, COUGAR_COVE, L1D + STORE, 0x82d0),   /* mem_inst_retired.all_stores */
    ROW(BONNELL, BONNELL, L1D + STORE, 0x2240),            /* l1d_cache.st */
    ROW(SILVERMONT, KNIGHTS_LANDING, L1D + STORE, 0x8004), /* mem_uops_retired.all_stores */
    ROW(GOLDMONT, DARKMONT, L1D + STORE, 0x82d0),          /* mem_uops_retired.all_stores */
    ROW(ZEN1, ZEN6, L1D + STORE, 0x0629),                  /* ls_dispatch */
    ROW(ZXD, ZXD, L1D + STORE, 0x0043),
    ROW(ZXE, YONGFENG, L1D + STORE, 0x0669),

    ROW(CORE2, CORE2, L1D + STORE + MISS, 0x0141),             /* l1d_cache_st.i_state */
    ROW(NEHALEM, WESTMERE, L1D + STORE + MISS, 0x0251),        /* l1d.m_repl */
    ROW(SANDY_BRIDGE, IVY_BRIDGE, L1D + STORE + MISS, 0x0851), /* l1d.all_m_replacement */
    ROW(ZXD, YONGFENG, L1D + STORE + MISS, 0x0562),

    ROW(CORE2, CORE2, L1D + PREFETCH, 0x104e),      /* l1d_prefetch.requests */
    ROW(NEHALEM, WESTMERE, L1D + PREFETCH, 0x014e), /* l1d_prefetch.requests */
    ROW(K8, K10, L1D + PREFETCH, 0x0267),           /* data_prefetches.attempted */
    ROW(ZEN1, ZEN6, L1D + PREFETCH, 0xff5a),        /* hardware_prefetch_data_cache_fills */
    ROW(NEHALEM, IVY_BRIDGE, L1D + PREFETCH + MISS, 0x024e), /* l1d_prefetch.miss */

    ROW(CORE2, CORE2, L1I + LOAD, 0x0080),      /* l1i_reads */
    ROW(NEHALEM, WESTMERE, L1I + LOAD, 0x0380), /* l1i.reads */
    ROW(BONNELL, DARKMONT, L1I + LOAD, 0x0380), /* icache.accesses */
    ROW(K7, ZEN3, L1I + LOAD, 0x0080),          /* instruction_cache_fetches */
    ROW(ZEN4, ZEN5, L1I + LOAD, 0x100001f8e),   /* ic_tag_hit_miss.all_ic_access */
    ROW(ZXD, YONGFENG, L1I + LOAD, 0x0300),

    ROW(CORE2, CORE2, L1I + LOAD + MISS, 0x0081),             /* l1i_misses */
    ROW(NEHALEM, BROADWELL, L1I + LOAD + MISS, 0x0280),       /* icache.misses */
    ROW(SKYLAKE, ICE_LAKE, L1I + LOAD + MISS, 0x0283),        /* icache_64b.iftag_miss */
    ROW(GOLDEN_COVE, COUGAR_COVE, L1I + LOAD + MISS, 0xe424), /* l2_rqsts.all_code_rd */
    ROW(BONNELL, DARKMONT, L1I + LOAD + MISS, 0x0280),        /* icache.misses */
    ROW(K7, ZEN3, L1I + LOAD + MISS, 0x0081),                 /* instruction_cache_misses */
    ROW(ZEN4, ZEN5, L1I + LOAD + MISS, 0x10000188e),          /* ic_tag_hit_miss.ic_miss */
    ROW(ZXD, YONGFENG, L1I + LOAD + MISS, 0x0301),

    ROW(ZEN2, ZEN6, LLC + LOAD + MISS, 0x4843, FROM_MEMORY), /* data_cache_refills_from_system */

    ROW(ZEN1, ZEN6, DTLB + LOAD, 0xff45, SECOND_LEVEL), /* ls_l1_d_tlb_miss.all */

    ROW(CORE2, CORE2, DTLB + LOAD + MISS, 0x0208),           /* dtlb_misses.miss_ld */
    ROW(IVY_BRIDGE, IVY_BRIDGE, DTLB + LOAD + MISS, 0x8108), /* dtlb_load_misses */
    ROW(NEHALEM, BROADWELL, DTLB + LOAD + MISS, 0x0108), /* dtlb_load_misses.miss_causes_a_walk */
    ROW(SKYLAKE, ICE_LAKE, DTLB + LOAD + MISS, 0x0e08),  /* dtlb_load_misses.walk_completed */
    ROW(GOLDEN_COVE, COUGAR_COVE, DTLB + LOAD + MISS, 0x0e12), /* dtlb_load_misses.walk_completed */
    ROW(BONNELL, BONNELL, DTLB + LOAD + MISS, 0x0508),         /* data_tlb_misses.dtlb_miss_ld */
    ROW(SILVERMONT, KNIGHTS_LANDING, DTLB + LOAD + MISS, 0x0804), /* mem_uop_retired.ld_dtlb_miss */
    ROW(GOLDMONT_PLUS, DARKMONT, DTLB + LOAD + MISS, 0x0e08),  /* dtlb_load_misses.walk_completed */
    ROW(K7, K8, DTLB + LOAD + MISS, 0x0046, WITH_STORES),      /* l1_dtlb_and_l2_dtlb_miss */
    ROW(K10, JAGUAR, DTLB + LOAD + MISS, 0x0746, WITH_STORES), /* l1_dtlb_and_l2_dtlb_miss */
    ROW(ZEN1, ZEN6, DTLB + LOAD + MISS, 0xf045, WITH_STORES),  /* l1_dtlb_miss */
    ROW(ZXD, YONGFENG, DTLB + LOAD + MISS, 0x052c),

    ROW(CORE2, CORE2, DTLB + STORE + MISS, 0x0808),            /* dtlb_misses.miss_st */
    ROW(NEHALEM, WESTMERE, DTLB + STORE + MISS, 0x010c),       /* mem_store_retired.dtlb_miss */
    ROW(SANDY_BRIDGE, BROADWELL, DTLB + STORE + MISS, 0x0149), /* dtlb_store_misses.causes_a_walk */
    ROW(SKYLAKE, ICE_LAKE, DTLB + STORE + MISS, 0x0e49), /* dtlb_store_misses.walk_completed */
    ROW(GOLDEN_COVE, COUGAR_COVE, DTLB + STORE + MISS,
        0x0e13),                                        /* dtlb_store_misses.walk_completed */
    ROW(BONNELL, BONNELL, DTLB + STORE + MISS, 0x0608), /* data_tlb_misses.dtlb_miss_st */
    ROW(GOLDMONT_PLUS, DARKMONT, DTLB + STORE + MISS,
        0x0e49), /* dtlb_store_misses.walk_completed */
    ROW(ZXD, YONGFENG, DTLB + STORE + MISS, 0x0530),

    ROW(SANDY_BRIDGE, IVY_BRIDGE, ITLB + LOAD, 0x1085, SECOND_LEVEL), /* itlb_misses.stlb_hit */
    ROW(HASWELL, BROADWELL, ITLB + LOAD, 0x6085, SECOND_LEVEL),       /* itlb_misses.stlb_hit */
    ROW(SKYLAKE, SKYLAKE, ITLB + LOAD, 0x2085, SECOND_LEVEL),         /* itlb_misses.stlb_hit */
    ROW(K7, JAGUAR, ITLB + LOAD, 0x0080),               /* instruction_cache_fetches */
    ROW(ZEN1, ZEN6, ITLB + LOAD, 0x0084, SECOND_LEVEL), /* l1_itlb_miss_l2_itlb_hit */

    ROW(CORE2, CORE2, ITLB + LOAD + MISS, 0x1282),             /* itlb.misses */
    ROW(NEHALEM, NEHALEM, ITLB + LOAD + MISS, 0x20c8),         /* itlb_miss_retired */
    ROW(WESTMERE, BROADWELL, ITLB + LOAD + MISS, 0x0185),      /* itlb_misses.miss_causes_a_walk */
    ROW(SKYLAKE, ICE_LAKE, ITLB + LOAD + MISS, 0x0e85),        /* itlb_misses.walk_completed */
    ROW(GOLDEN_COVE, COUGAR_COVE, ITLB + LOAD + MISS, 0x0e11), /* itlb_misses.walk_completed */
    ROW(BONNELL, BONNELL, ITLB + LOAD + MISS, 0x0282),         /* itlb.misses */
    ROW(GOLDMONT, TREMONT, ITLB + LOAD + MISS, 0x0481),        /* itlb.miss */
    ROW(GRACEMONT, DARKMONT, ITLB + LOAD + MISS, 0x0e85),      /* itlb_misses.walk_completed */
    ROW(K7, K8, ITLB + LOAD + MISS, 0x0085),                   /* l1_itlb_miss_and_l2_itlb_miss */
    ROW(K10, JAGUAR, ITLB + LOAD + MISS, 0x0385),              /* l1_itlb_miss_and_l2_itlb_miss */
    ROW(ZEN1, ZEN6, ITLB + LOAD + MISS, 0xff85),               /* l1_itlb_miss_l2_itlb_miss */
    ROW(ZXD, YONGFENG, ITLB + LOAD + MISS, 0x0534),
};

/* Intel counts L3 traffic with an off-core response filter: a request's bits and a response's. */
struct filter_row {
    struct pmu_core_range cores;
    uint8_t models[2]; /* 0 for any */
    uint16_t load, store;
    uint64_t miss;
};

static const struct filter_row filters[] = {
    {CORES(NEHALEM, WESTMERE), {0}, 0x01, 0x00a, 0xf000},
    {CORES(SANDY_BRIDGE, IVY_BRIDGE), {0x2d, 0x3e}, 0x81, 0x102, 0x3fffc00000},
    {CORES(SANDY_BRIDGE, IVY_BRIDGE), {0}, 0x81, 0x102, 0x3f80400000},
    {CORES(HASWELL, HASWELL), {0}, 1, 2, 0x3fb8400000},
    {CORES(BROADWELL, BROADWELL), {0}, 1, 2, 0x3fbc000000},
    {CORES(SKYLAKE, SKYLAKE), {0}, 1, 2, 0x3ffc020000},
    {CORES(ICE_LAKE, ICE_LAKE), {0x6a, 0x6c}, 1, 2, 0x3fbfc00000},
    {CORES(ICE_LAKE, ICE_LAKE), {0}, 1, 2, 0x3fffc00000},
    {CORES(GOLDEN_COVE, REDWOOD_COVE), {0}, 1, 2, 0x3fbfc00000},
    {CORES(LION_COVE, LION_COVE), {0xbd}, 1, 2, 0x9e7fa000000},
    {CORES(TREMONT, TREMONT), {0}, 1, 2, 0x2184000000},
    {CORES(GRACEMONT, GRACEMONT), {0}, 1, 2, 0x3f84400000},
    {CORES(CRESTMONT, CRESTMONT), {0}, 1, 2, 0x3fbfc00000},
    {CORES(SKYMONT, SKYMONT), {0xbd}, 1, 2, 0x13fbfc00000},
};

enum {
    OFFCORE_RESPONSE = 0x01b7,
    OFFCORE_RESPONSE_COVE = 0x012a, /* from Golden Cove */
    ANY_RESPONSE = 0x10000,
    ANY_RESPONSE_NEHALEM = 0xf700,
};

/* ocr.demand_rfo.any_response and .l3_miss on the Xeons from Ice Lake on, whose loads follow
 * `filters`. */
#define XEON_STORES       UINT64_C(0x3f3ffc0002)
#define XEON_STORE_MISSES UINT64_C(0x3f3fc00002)

static bool is_recent_xeon(const struct pmu_caps *caps)
{
    static const uint8_t models[] = {0x6a, 0x6c, 0x8f, 0xcf, 0xad, 0xae};

    for (size_t i = 0; i < PMU_LENGTH(models); i++)
        if (caps->model == models[i])
            return true;
    return false;
}

static bool apply_row(const struct pmu_caps *caps, unsigned index, struct pmu_spec *spec)
{
    for (const struct row *row = rows; row < rows + PMU_LENGTH(rows); row++) {
        if (row->index == index && pmu_core_in(caps, row->cores)) {
            spec->select = row->code;
            spec->substitute = row->note == EXACT ? NULL : notes[row->note];
            return true;
        }
    }
    return false;
}

static bool apply_filter(const struct pmu_caps *caps, unsigned operation, bool miss,
                         struct pmu_spec *spec)
{
    const struct filter_row *row = filters, *end = filters + PMU_LENGTH(filters);
    uint64_t any = caps->core <= PMU_CORE_WESTMERE ? ANY_RESPONSE_NEHALEM : ANY_RESPONSE;

    while (row < end &&
           !(pmu_core_in(caps, row->cores) &&
             (!row->models[0] || row->models[0] == caps->model || row->models[1] == caps->model)))
        row++;
    if (row == end || operation == PREFETCH || !(caps->features & PMU_HAS_OFFCORE_MSRS))
        return false;
    spec->select =
        PMU_IS_AMONG(caps, GOLDEN_COVE, LION_COVE) ? OFFCORE_RESPONSE_COVE : OFFCORE_RESPONSE;
    spec->extra = (operation == LOAD ? row->load : row->store) | (miss ? row->miss : any);
    if (operation == STORE && is_recent_xeon(caps))
        spec->extra = miss ? XEON_STORE_MISSES : XEON_STORES;
    return true;
}

static void apply_llc(const struct pmu_caps *caps, unsigned operation, bool miss,
                      struct pmu_spec *spec)
{
    bool has_l3 = PMU_IS_AMONG(caps, NEHALEM, COYOTE_COVE) ||
                  PMU_IS_AMONG(caps, TREMONT, ARCTIC_WOLF) ||
                  (caps->core == PMU_CORE_UNKNOWN && caps->vendor == PMU_VENDOR_INTEL);

    if (apply_filter(caps, operation, miss, spec))
        return;
    if (has_l3 && operation == LOAD) {
        pmu_apply_generic(caps, miss ? PMU_CACHE_MISSES : PMU_CACHE_REFERENCES, spec);
        spec->substitute = "requests of every kind, as there is no off-core filter for loads";
    } else {
        spec->unsupported = "no core counter here sees this in an L3 cache: try "
                            "cache-references and cache-misses";
    }
}

static void apply_index(const struct pmu_caps *caps, unsigned index, struct pmu_spec *spec)
{
    unsigned operation = index % PER_CACHE & ~MISS, cache = index - index % PER_CACHE;
    bool miss = index & MISS;

    if (apply_row(caps, index, spec))
        return;
    if (cache == L2)
        spec->unsupported = "to perf, L2 means the last level: write LLC, or use a vendor's name";
    else if (cache == LLC)
        apply_llc(caps, operation, miss, spec);
    else if (cache == BRANCH && operation == LOAD)
        pmu_apply_generic(caps, miss ? PMU_BRANCH_MISSES : PMU_BRANCHES, spec);
    /* Each access to the data cache looks up the TLB. */
    else if (cache != DTLB || miss || operation == PREFETCH ||
             !apply_row(caps, L1D + operation, spec))
        spec->unsupported = "no event is known for it on this CPU";
}

bool pmu_apply_cache(const struct pmu_caps *caps, struct pmu_span name, struct pmu_spec *spec)
{
    int cache = pmu_take_word(&name, caches);
    int operation = pmu_take_word(&name, operations);
    int result = pmu_take_word(&name, results);

    if (operation < 0)
        operation = pmu_take_word(&name, operations);
    if (cache < 0 || !pmu_span_empty(name))
        return false;
    apply_index(caps, cache * PER_CACHE + (operation < 0 ? LOAD : operation * STORE) + (result > 0),
                spec);
    return true;
}

const char *pmu_cache_name(unsigned index, char name[PMU_NAME_SIZE])
{
    static const char endings[PER_CACHE][20] = {"loads",        "load-misses", "stores",
                                                "store-misses", "prefetches",  "prefetch-misses"};
    static const struct {
        char name[12], description[32];
    } usual[] = {
        {"L1-dcache", "Level 1 data cache"},
        {"L1-icache", "Level 1 instruction cache"},
        {"LLC", "Last-level cache"},
        {"dTLB", "Data TLB"},
        {"iTLB", "Instruction TLB"},
        {"branch", "Branch predictor"},
        {"node", "Local memory"},
    };

    PMU_FORMAT(name, PMU_NAME_SIZE, "{0}-{1}", usual[index / PER_CACHE].name,
               endings[index % PER_CACHE]);
    return usual[index / PER_CACHE].description;
}
